"""Writing and verifying shards."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._child import Child
from ._command import StrPath, arguments
from ._error import Error, Json, failure

Fields = Mapping[str, Any]


def pack(source: StrPath, folder: StrPath, **options: object) -> Json:
    """Runs `tfshard pack` with the keywords as its flags, and returns the report that `--json` prints."""
    if str(source) == "-":
        raise Error("there is no standard input to pack: use a Writer")
    return Child(arguments("pack", options, [source, folder])).ask(None)


def verify(*paths: StrPath, **options: object) -> Json:
    """Runs `tfshard verify`, and returns its report. Damage is an Error, whose `report` lists all of it."""
    return Child(arguments("verify", options, paths)).ask(None)


class Writer:
    """Packs samples one at a time. The keywords are the flags of `tfshard pack`.

    `fields` gives the kind of each field, as in {"image": "image", "label": "class"}. In place of a kind
    it may have a dict with "kind" and other members of Go's sample.Field, such as "count" or "classes".
    Readers see nothing before `commit`, which a `with` block calls unless an exception ends it.
    """

    def __init__(self, folder: StrPath, fields: Fields, **options: object) -> None:
        spec = _spec(fields)
        self.report: Json | None = None
        """What `commit` returned."""
        self._images = {field["name"] for field in spec if field.get("kind") == "image"}
        self._child = Child(arguments("pack", options, ["-", folder]))
        self._child.ask({"do": "open", "fields": spec})

    def add(self, values: Mapping[str, object], *, key: str | None = None, split: str | None = None) -> None:
        """Checks a sample and adds it. A bad one is an Error, after which the writer goes on without it."""
        attachments: list[bytes] = []
        try:
            values = {name: _picture(value) if name in self._images else value for name, value in values.items()}
            parts = _value(values, attachments)["parts"]
        except (OSError, TypeError, ValueError, FloatingPointError) as error:
            kind = "io" if isinstance(error, OSError) else "data"
            raise failure({"problems": [{"key": key, "message": str(error), "kind": kind}]}) from error
        self._child.ask({"do": "add", "key": key, "split": split, "values": parts}, attachments)

    def commit(self) -> Json:
        """Shuffles and publishes the samples, and returns the report of `tfshard pack --json`."""
        self.report = self.report or self._child.ask({"do": "commit"})
        return self.report

    def close(self) -> None:
        """Discards the samples, unless they are committed."""
        self._child.close()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self.commit()
        self.close()


def _spec(fields: Fields) -> list[Json]:
    spec = [{"name": name, **({"kind": field} if isinstance(field, str) else field)} for name, field in fields.items()]
    return [{**field, "columns": _spec(field.get("columns", {}))} for field in spec]


def _picture(value: Any) -> object:  # noqa: ANN401
    """Gives colours to a Pillow image whose array would hold palette indices, or another colour space."""
    if isinstance(value, str):
        raise TypeError("an image is pixels, the bytes of a file or a pathlib.Path, and this is a str")
    mode = getattr(value, "mode", None)
    if isinstance(mode, str) and mode not in ("L", "LA", "RGB", "RGBA", "I;16", "I", "F"):
        return value.convert("RGBA" if "transparency" in value.info or mode == "PA" else "RGB")
    return value


def _value(value: object, attachments: list[bytes]) -> Json:
    """Describes a value for the command, and adds its bytes to the attachments."""
    if isinstance(value, Mapping):
        parts = {name: _value(part, attachments) for name, part in value.items() if part is not None}
        return {"type": "parts", "parts": parts}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OSU":
        value = value.ravel().tolist()
    items, start = value if isinstance(value, list | tuple) else [value], len(attachments)
    if not items:
        return {}
    if all(isinstance(item, str | bytes | bytearray | os.PathLike) for item in items):
        attachments.extend(map(_bytes, items))
        return {"type": "bytes", "from": start, "to": len(attachments)}
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a value must be numbers, strings or paths, and one is {type(value).__name__}")
    if array.dtype == np.uint64 and (array >= 2**63).any():
        raise ValueError(f"the number {array.max()} does not fit in int64")
    kept = {"bool": "uint8", "uint8": "uint8", "uint16": "uint16"}
    element = kept.get(array.dtype.name, "float32" if array.dtype.kind == "f" else "int64")
    with np.errstate(over="raise"):
        attachments.append(array.astype(element, copy=False).tobytes())
    return {"type": element, "shape": array.shape, "from": start, "to": start + 1}


def _bytes(item: Any) -> bytes:  # noqa: ANN401
    if isinstance(item, os.PathLike):
        return Path(item).read_bytes()
    return item.encode() if isinstance(item, str) else bytes(item)
