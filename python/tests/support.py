"""What the tests share."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import tfshard
from tfshard._command import find_command, flags

REPOSITORY = Path(__file__).resolve().parents[2]
DIGITS = REPOSITORY / "examples/samples/digits"
SAMPLES = 50
AUGMENTED: dict[str, Any] = {"batch": 8, "seed": 3, "transform": "random-resized-crop=16,flip,unit"}


def picture(n: int) -> np.ndarray:
    return np.random.default_rng(n).integers(256, size=(20, 24, 3), dtype=np.uint8)


def command(*arguments: object, **options: object) -> str:
    return subprocess.check_output([find_command(), *map(str, arguments), *flags(options)], text=True)


def python(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True, cwd=REPOSITORY, timeout=150)


def contents(batches: Iterable[tfshard.Batch]) -> list[tuple[list[str], bytes]]:
    """Copies what matters of each batch, as it comes."""
    return [(list(batch["keys"]), np.asarray(batch["images"]).tobytes()) for batch in batches]


def commands() -> list[psutil.Process]:
    """Returns the tfshard processes that this one has started."""
    return [child for child in psutil.Process().children() if child.name() == "tfshard"]


def soon(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return bool(condition())
