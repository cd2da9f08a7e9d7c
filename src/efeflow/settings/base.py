"""The building blocks of every config section: strict settings, users' files and users' code."""

import re
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    RootModel,
    model_serializer,
    model_validator,
)

from efeflow.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it beside src/.
WORKFLOW = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
BUNDLED = "bundled:"


class Settings(BaseModel):
    """An immutable config section that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise ValueError("a name becomes a folder, so use only letters, digits, '_', '-' and '.'")
    return name


def _without_nulls(entries: Any) -> Any:
    if isinstance(entries, dict):
        return {str(name): entry for name, entry in entries.items() if entry is not None}
    return {} if entries is None else entries


Entry = TypeVar("Entry")
Probability = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**62)]
Name = Annotated[str, AfterValidator(_folder_name)]
Named = Annotated[dict[Name, Entry], BeforeValidator(_without_nulls)]


class InputFile(Settings):
    """A user's file: a path, or a path with the checksum that its content must have."""

    name: str = Field(alias="path", min_length=1)
    """Relative to the working directory. `bundled:` in front names one of efeflow's examples."""
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    """The run stops if the file has another SHA-256."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": str(value)} if isinstance(value, str | Path) else value

    @model_serializer
    def _as_written(self) -> Any:
        return self.name if self.sha256 is None else {"path": self.name, "sha256": self.sha256}

    @property
    def path(self) -> Path:
        """Where the file is."""
        if self.name.startswith(BUNDLED):
            return WORKFLOW / "resources" / self.name.removeprefix(BUNDLED)
        return Path(self.name).expanduser()


class UserCode(RootModel[str]):
    """A user's Python class or function, as `package.module:Name` or `file.py:Name`."""

    model_config = ConfigDict(frozen=True)
    root: str = Field(pattern=r"^.+[:.][^\W\d]\w*$")

    @property
    def module(self) -> str:
        """The module's dotted name, or its file."""
        return self.root.rpartition(":" if ":" in self.root else ".")[0]

    def load(self) -> Any:
        """Import the object. Modules are also looked for in the working directory."""
        is_file = self.module.endswith(".py")
        folder = str(Path(self.module).resolve().parent if is_file else Path.cwd())
        if folder not in sys.path:
            sys.path.append(folder)
        try:
            module = _import_file(Path(self.module).resolve()) if is_file else import_module(self.module)
            return getattr(module, self.root[len(self.module) + 1 :])
        except (ImportError, AttributeError, OSError, SyntaxError) as error:
            raise InputError(f"cannot load {self.root}: {error}") from error


def _import_file(path: Path) -> Any:
    spec = spec_from_file_location(f"efeflow_user_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)  # dataclasses look their module up here
    spec.loader.exec_module(module)
    return module
