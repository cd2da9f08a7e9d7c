"""What a job depends on beyond Snakemake's sight: source modules, users' files and users' code.

Snakemake re-runs a job when its params change, so a digest of these goes into the params. It
ignores modification times and locations: touching a file or moving the folder changes nothing.
"""

import ast
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from efeflow.errors import InputError
from efeflow.settings.base import PACKAGE, InputFile, UserCode

# Finding import statements by pattern is ten times quicker than parsing every module on each run.
_OWN_IMPORT = re.compile(
    r"^\s*(?:from (efeflow\.[\w.]+) import (\([^)]*\)|.*)|import (efeflow\.[\w.]+))", re.M
)


def sha256(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_digest = cache(sha256)


def step_module(step: str) -> str:
    """The module that holds a step named `module:function`."""
    return f"efeflow.pipeline.steps.{step.partition(':')[0]}"


def sources(step: str) -> dict[str, str]:
    """The digest of every efeflow module that the step imports, directly or not, and of its template."""
    files = _module_files([step_module(step)], [PACKAGE.parent])
    for file in files:
        files += [found for found in _own_imports(file) if found not in files]
    files += [template for file in files if (template := file.with_suffix(".html.j2")).exists()]
    return {file.relative_to(PACKAGE.parent).as_posix(): _digest(file) for file in sorted(files)}


def user_files(value: Any) -> dict[str, str]:
    """The digest of every file and Python module that some settings name."""
    digests = {}
    for leaf in _leaves(value):
        if isinstance(leaf, InputFile):
            digests[leaf.name] = _checked_digest(leaf)
        elif isinstance(leaf, UserCode):
            digests.update({os.path.relpath(file): _digest(file) for file in _user_modules(leaf)})
    return digests


def fingerprint(step: str, params: Mapping[str, Any]) -> str:
    """One digest of the step's name, settings, source code and input files."""
    content = [step, _by_content(params), sources(step)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _by_content(value: Any) -> Any:
    """Settings as JSON, with each file replaced by its format and content."""
    if isinstance(value, InputFile):
        return [value.path.suffixes, _checked_digest(value)]
    if isinstance(value, UserCode):
        return [value.root, list(user_files(value).values())]
    if isinstance(value, BaseModel | Mapping):
        return {str(key): _by_content(item) for key, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_by_content(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)  # a default of 10 and a validated 10.0 are the same setting
    return sorted(value) if isinstance(value, set | frozenset) else to_jsonable_python(value)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, InputFile | UserCode):
        yield value
    elif isinstance(value, BaseModel | Mapping):
        yield from _leaves(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)


def _checked_digest(file: InputFile) -> str:
    try:
        digest = _digest(file.path.absolute())
    except OSError as error:
        raise InputError(f"cannot read {file.name} (looked at {error.filename}): {error.strerror}") from None
    if file.sha256 is not None and file.sha256.lower() != digest:
        raise InputError(f"{file.name} has SHA-256 {digest}, but the config pins {file.sha256}")
    return digest


def _module_files(modules: Iterable[str], roots: Iterable[Path]) -> list[Path]:
    stems = [root.joinpath(*module.split(".")) for root in roots for module in modules]
    candidates = [file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py")]
    return [file for file in dict.fromkeys(candidates) if file.is_file()]


@cache
def _own_imports(file: Path) -> list[Path]:
    modules = []
    for package, names, plain in _OWN_IMPORT.findall(file.read_text(encoding="utf-8")):
        modules += [plain] if plain else [package, *(f"{package}.{n}" for n in re.findall(r"\w+", names))]
    return _module_files(modules, [PACKAGE.parent])


def _user_modules(code: UserCode) -> list[Path]:
    """The named module, and whatever it imports from its own project or the working directory."""
    if code.module.endswith(".py"):
        files = [Path(code.module).absolute()] if Path(code.module).is_file() else []
    else:
        files = _module_files([code.module], map(Path.absolute, map(Path, [*sys.path, "."])))[:1]
    if not files:
        if code.module.endswith(".py"):
            raise InputError(f"cannot load {code.root}: there is no file {code.module}")
        return []  # perhaps installed only in the job's own environment, which will say if it is not
    depth = 0 if code.module.endswith(".py") else code.module.count(".") + (files[0].name == "__init__.py")
    home = files[0].parents[depth]
    installed = home.name == "site-packages"
    for file in files:
        for level, modules in _imports(file):
            own = [
                m for m in modules if level or not installed or m.split(".")[0] == code.module.split(".")[0]
            ]
            roots = [file.parents[level - 1]] if level else [home, Path.cwd()]
            files += [found for found in _module_files(own, roots) if found not in files]
    return files


def _imports(file: Path) -> Iterator[tuple[int, list[str]]]:
    """The relative level and the possible module names of each import statement."""
    try:
        tree = ast.parse(file.read_bytes(), str(file))
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield 0, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = [node.module] if node.module else []
            yield node.level, [*package, *(".".join([*package, alias.name]) for alias in node.names)]
