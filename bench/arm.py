"""Counts the arm64 instructions that a sample takes under qemu, with the NEON kernels and with their plain forms."""

import bisect
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from inputs import HERE, Inputs, build_command, output_of
from markdown_table import print_head, print_row
from workloads import MAIN

TARGET = 1 / 3
# The workloads, and how many records each reads: enough that the cost of a run's first batches is small.
RECORDS = {"photo-train": 128, "ocr": 2048, "detect": 128}


def first_records(shard: Path, count: int) -> bytes:
    data, end = shard.read_bytes(), 0
    for _ in range(count):
        end += 16 + int.from_bytes(data[end:end + 8], "little")
    return data[:end]


def count(binary: Path, command: str, scratch: Path) -> tuple[int, Counter[str]]:
    """Returns the samples that a command reads, and the instructions that each function executes."""
    summary = output_of("qemu-aarch64", "-plugin", scratch / "count.so", "-d", "plugin", "-D", "blocks",
                        binary, *command.split(), "--workers", "1", "--json", folder=scratch, GOMAXPROCS="1")
    table = output_of("go", "tool", "nm", "-n", binary)
    functions = re.findall(r"^ *(\w+) [Tt] (?:\S*tfshard/)?(.*)", table, re.MULTILINE)
    starts = [int(start, 16) for start, _ in functions]
    executed: Counter[str] = Counter()
    for line in (scratch / "blocks").read_text().splitlines():
        address, instructions = map(int, line.split())
        executed[functions[bisect.bisect(starts, address) - 1][1]] += instructions
    return json.loads(summary)["records"], executed


def per_sample(binary: Path, name: str, data: Path, scratch: Path) -> dict[str, float]:
    """Subtracts a run on one record from a run on many, which leaves start-up out."""
    workload, runs = MAIN[name], []
    folder = workload.command.split()[1]
    shard = min((data / folder).glob("*.tfrecord"))
    (scratch / folder).mkdir(parents=True, exist_ok=True)
    for records in (RECORDS[name], 1):
        (scratch / folder / "data.tfrecord").write_bytes(first_records(shard, records))
        runs.append(count(binary, workload.command, scratch))
    (samples, executed), (few, start_up) = runs
    executed.subtract(start_up)
    return {function: n / (samples - few) for function, n in executed.most_common()}


def report(inputs: Inputs, busiest: int) -> bool:
    print_head("Workload", "NEON", "Plain Go", "Share", "Target")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        output_of("cc", "-O2", "-shared", "-fPIC", "-o", scratch / "count.so", HERE / "arm_blocks.c")
        binaries = [build_command(scratch / "neon", "", "arm64"), build_command(scratch / "plain", "noasm", "arm64")]
        for name in RECORDS:
            inputs.prepare(MAIN[name])
            profiles = [per_sample(binary, name, inputs.folder, scratch) for binary in binaries]
            neon, plain = (sum(profile.values()) for profile in profiles)
            print_row(f"`{name}`", f"{neon:,.0f}", f"{plain:,.0f}", f"{neon / plain:.2f}", f"{TARGET:.2f}")
            for function in dict.fromkeys(function for profile in profiles for function in list(profile)[:busiest]):
                print_row(function, *(f"{profile.get(function, 0):,.0f}" for profile in profiles), "", "")
            met &= neon <= TARGET * plain
    return met
