"""The syntax of a GNN file: its sections, declarations, edges, parameters and assignments."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from efeflow.errors import InputError

FORMAT_KEY, FORMAT_VERSION = "efeflow_format", "1"
MAX_CHARACTERS = 256 * 2**20
MAX_SECTION_CHARACTERS = 2**20
MAX_ASSIGNMENTS = 10_000
SECTIONS = (
    "GNNSection",
    "GNNVersionAndFlags",
    "ModelName",
    "ModelAnnotation",
    "StateSpaceBlock",
    "Connections",
    "InitialParameterization",
    "Equations",
    "Time",
    "ActInfOntologyAnnotation",
    "ModelParameters",
    "Footer",
    "Signature",
)
_SPELLINGS = {name.lower(): name for name in SECTIONS}
_NAME = r"[^\W\d][\w'^+]{0,100}+"
# Each pattern starts at a line break, not at ^, because a search skips ahead to a literal much faster.
_HEADING = re.compile(r"\n[ \t]*+##[ \t]*+([A-Za-z ]{1,40}+)[ \t:#]*+(?=\n)")
_ASSIGNMENT = re.compile(rf"\n[^\S\n]*+({_NAME})(\[[^\]\n]{{0,100}}+\])?[^\S\n]*+=")
_DECLARATION = re.compile(rf"\n[^\S\n]*+(?:[-*] )?({_NAME})[^\S\n]*+\[([^\]\n]*+)\]")
_PARAMETER = re.compile(rf"\n[^\S\n]*+(?:[-*] )?({_NAME})[^\S\n]*+[:=]([^\n]*)")
_COMMENT = re.compile(r"#[^\n]*|```[^\n]*")


class Text(NamedTuple):
    """A piece of the file, and the line on which it starts."""

    text: str
    line: int


@dataclass(frozen=True)
class Document:
    """A GNN file cut into its parts. Where a name is given more than once, every occurrence is kept."""

    sections: dict[str, Text]
    declarations: dict[str, list[Text]]
    assignments: dict[str, list[Text]]
    parameters: dict[str, list[Text]]

    def section(self, name: str) -> str:
        """A section's text without comments, or nothing if the file lacks it."""
        return self.sections[name].text.strip() if name in self.sections else ""

    def parameter(self, *keys: str) -> Text | None:
        """The value of the first of ``keys`` that ModelParameters has, in any letter case."""
        for key in keys:
            if found := self.parameters.get(key.lower()):
                return only(key, found)
        return None

    def dimensions(self, name: str) -> tuple[int, ...] | None:
        """The declared shape of a variable, or None if it has none that can be worked out."""
        if name not in self.declarations:
            return None
        items = only(name, self.declarations[name]).text.split(",")
        sizes = [self._size(item.strip()) for item in items if "=" not in item and item.strip()]
        return tuple(size for size in sizes if size) if sizes and all(sizes) else None

    def _size(self, word: str) -> int | None:
        """A dimension: a whole number, a parameter or scalar that holds one, or another variable's length."""
        word = word.removeprefix("len(").removesuffix(")")
        meanings = self.parameters.get(word.lower()) or self.assignments.get(word)
        if meanings:
            word = meanings[0].text[:100].strip()
        elif word in self.declarations:
            word = self.declarations[word][0].text[:100].partition(",")[0].strip()
            if word == "1":  # an index such as o[1], which says nothing about its range
                return None
        return int(word) if re.fullmatch(r"[0-9]{1,18}", word) else None

    def neighbours(self, name: str, downstream: bool = False) -> set[str]:
        """The variables with an edge into ``name``, or an undirected one; with ``downstream``, any edge."""
        found: set[str] = set()
        for sources, targets, directed in self._edges.get(name, ()):
            if name in targets:
                found |= sources
            if name in sources and (downstream or not directed):
                found |= targets
        return found

    @cached_property
    def _edges(self) -> dict[str, list[tuple[set[str], set[str], bool]]]:
        edges = defaultdict(list)
        for line in self.section("Connections").split("\n"):
            parts = re.split(r"(<->|->|>|-|\|)", line.partition(":")[0])
            for left, arrow, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                sources, targets = set(re.findall(_NAME, left)), set(re.findall(_NAME, right))
                for name in sources | targets:
                    edges[name].append((sources, targets, arrow in (">", "->")))
        return edges


def only(name: str, occurrences: list[Text]) -> Text:
    """The one statement about ``name``; a repeat that says something else is an error."""
    first, *others = occurrences
    for other in others:
        if other.text.split() != first.text.split():
            raise InputError(f"line {other.line}: {name} is given again, differently from line {first.line}")
    return first


def parse_document(text: str) -> Document:
    """Cut a GNN file into its parts, without giving them a meaning."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the model is larger than the limit of {MAX_CHARACTERS // 2**20} MiB")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    sections = _sections("\n" + text.replace("\xa0", " ").replace("−", "-") + "\n")
    for name in ("StateSpaceBlock", "InitialParameterization"):
        if name not in sections:
            raise InputError(f"there is no '## {name}' section, which a GNN model needs")
    declarations, assignments, parameters = defaultdict(list), defaultdict(list), defaultdict(list)
    for match, line in _matches(_DECLARATION, sections["StateSpaceBlock"]):
        declarations[match[1]].append(Text(match[2], line))
    for match, line in _matches(_PARAMETER, sections.get("ModelParameters", Text("", 0))):
        parameters[match[1].lower()].append(Text(match[2].strip(), line))
    values = sections["InitialParameterization"]
    starts = list(islice(_matches(_ASSIGNMENT, values), MAX_ASSIGNMENTS + 1))
    if len(starts) > MAX_ASSIGNMENTS:
        raise InputError(f"line {starts[-1][1]}: more than the limit of {MAX_ASSIGNMENTS:,} assignments")
    for (match, line), end in zip(starts, _ends(starts), strict=False):
        # An assignment to a slice keeps its left side, so that it is refused as code.
        assignments[match[1]].append(
            Text(values.text[match.start(1) if match[2] else match.end() : end], line)
        )
    return Document(sections, dict(declarations), dict(assignments), dict(parameters))


def _sections(text: str) -> dict[str, Text]:
    """The standard sections, without comments. Any other heading is a comment, so it hides no tensor."""
    headings: dict[str, tuple[re.Match[str], int]] = {}
    for match, line in _matches(_HEADING, Text(text, 0)):
        name = _SPELLINGS.get(match[1].replace(" ", "").lower())
        if name in headings and name in ("StateSpaceBlock", "InitialParameterization", "ModelParameters"):
            first = headings[name][1]
            raise InputError(f"line {line}: a second {name} (see line {first}); keep one model per file")
        if name and name not in headings:
            headings[name] = match, line
    sections = {}
    for (name, (match, line)), end in zip(headings.items(), _ends(list(headings.values())), strict=False):
        body = text[match.end() : end]
        if len(body) > MAX_SECTION_CHARACTERS and name != "InitialParameterization":
            raise InputError(
                f"line {line}: {name} exceeds the limit of {MAX_SECTION_CHARACTERS:,} characters"
            )
        sections[name] = Text(_COMMENT.sub("", body), line)
    return sections


def _matches(pattern: re.Pattern[str], part: Text) -> Iterator[tuple[re.Match[str], int]]:
    """Each match of a pattern that begins with a line break, and the number of the line that follows it."""
    line, position = part.line, 0
    for match in pattern.finditer(part.text):
        line += part.text.count("\n", position, match.start() + 1)
        position = match.start() + 1
        yield match, line


def _ends(matches: list[tuple[re.Match[str], int]]) -> list[int | None]:
    return [*(match.start() for match, _ in matches[1:]), None]
