"""Finds the command, and spells keywords as its flags."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from ._error import Error

StrPath = str | os.PathLike[str]


def find_command() -> str:
    """Returns the command that TFSHARD names, or else the one that was installed with this package."""
    if named := os.environ.get("TFSHARD"):
        return os.path.abspath(shutil.which(named) or named)
    # Installers put it in a folder bin beside the package, or up to three levels higher.
    folders = [str(folder / "bin") for folder in Path(__file__).parents[1:5]]
    if found := shutil.which("tfshard", path=os.pathsep.join(folders + os.get_exec_path())):
        return os.path.abspath(found)
    raise Error("the tfshard command is missing: install this package with pip, or name the command in TFSHARD", "io")


def flags(options: Mapping[str, object]) -> list[str]:
    """Returns a flag for each keyword, or for each item of a list or dict. The command checks them."""
    return [f"--{name.replace('_', '-')}={item}" for name, value in options.items() for item in _items(value)]


def _items(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Mapping):
        return [f"{_spell(key)}={_spell(item)}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [_spell(item) for item in value]
    return [_spell(value)]


def _spell(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def arguments(command: str, options: Mapping[str, object], paths: Iterable[StrPath]) -> list[str]:
    """Returns the arguments with which the command serves this package."""
    try:
        return ["for-python-1", command, *flags(options), "--", *map(os.fsdecode, paths)]
    except TypeError as error:
        raise Error(f"a path must be one folder, file, glob or URL: {error}") from None
