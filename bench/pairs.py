"""Times two runs of the command in turns, so that a machine whose speed drifts favours neither."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from inputs import Inputs


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_mb: float


def run(inputs: Inputs, command: str, environment: dict[str, str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([inputs.binary, *command.split()], cwd=inputs.folder, env=os.environ | environment,
                          stdout=subprocess.DEVNULL) as process:
        _, failed, used = os.wait4(process.pid, 0)
    if failed:
        sys.exit(f"tfshard {command} failed")
    return Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


def compare(inputs: Inputs, passes: int, first: str, second: str, **environment: str) -> tuple[Cost, Cost]:
    """Gives each command's median cost. Each runs once more beforehand, to warm the page cache."""
    turns = [[run(inputs, command, environment) for command in (first, second)] for _ in range(passes + 1)]
    one, other = (Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*turns[1:], strict=True))
    return one, other
