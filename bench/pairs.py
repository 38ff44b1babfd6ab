"""Times two runs of the command in turns, so that a machine whose speed drifts favours neither."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

from inputs import Inputs


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_mb: float


def cost_of(words: list[str], inputs: Inputs, **environment: str) -> Cost | None:
    """Runs a program among the inputs. Gives nothing if it fails."""
    start = time.perf_counter()
    with subprocess.Popen(words, cwd=inputs.folder, env=os.environ | environment, stdout=subprocess.DEVNULL) as process:
        _, failed, used = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    return None if failed else Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


def median(runs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*runs, strict=True)))


def compare(inputs: Inputs, passes: int, first: str, second: str, **environment: str) -> tuple[Cost, Cost]:
    """Gives each command's median cost. Each runs once more beforehand, to warm the page cache."""

    def run(command: str) -> Cost:
        words = [str(inputs.binary), *command.split()]
        return cost_of(words, inputs, **environment) or sys.exit(f"tfshard {command} failed")

    runs = [run(command) for command in (first, second) * (passes + 1)]
    return median(runs[2::2]), median(runs[3::2])
