#!/usr/bin/env python3
"""Counts the arm64 instructions that a sample takes under qemu, with the NEON kernels and with their plain forms."""

import argparse
import bisect
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from workloads import MAIN, SHUFFLED, read

HERE = Path(__file__).resolve().parent
TARGET = 1 / 3
RECORDS = {"photos": 128, "captchas": 2048}  # Enough that the cost of a run's first batches is small.
WORKLOADS = {
    "photo-train": MAIN["photo-train"],
    "ocr": MAIN["ocr"],
    "detect": read(0, "", "photos", 0, f"{SHUFFLED} --batch 16 --transform "
                   "letterbox=640,random-affine=scale=0.5-1.5:translate=0.1/0.1:fill=114,flip"),
}


def build(binary: Path, tags: str) -> Path:
    subprocess.run(["go", "build", "-tags", tags, "-o", binary, "./cli/tfshard"], cwd=HERE.parent, check=True,
                   env=os.environ | {"GOOS": "linux", "GOARCH": "arm64"})
    return binary


def first_records(shard: Path, count: int) -> bytes:
    data, end = shard.read_bytes(), 0
    for _ in range(count):
        end += 16 + int.from_bytes(data[end:end + 8], "little")
    return data[:end]


def count(binary: Path, command: str, scratch: Path) -> tuple[int, Counter[str]]:
    """Returns the samples that a command reads, and the instructions that each function executes."""
    done = subprocess.run(["qemu-aarch64", "-plugin", scratch / "count.so", "-d", "plugin", "-D", "blocks",
                           binary, *command.split(), "--workers", "1", "--json"],
                          cwd=scratch, env=os.environ | {"GOMAXPROCS": "1"}, stdout=subprocess.PIPE, check=True)
    table = subprocess.check_output(["go", "tool", "nm", "-n", binary], text=True)
    functions = re.findall(r"^ *(\w+) [Tt] (?:\S*tfshard/)?(.*)", table, re.MULTILINE)
    starts = [int(start, 16) for start, _ in functions]
    executed: Counter[str] = Counter()
    for line in (scratch / "blocks").read_text().splitlines():
        address, instructions = map(int, line.split())
        executed[functions[bisect.bisect(starts, address) - 1][1]] += instructions
    return json.loads(done.stdout)["records"], executed


def per_sample(binary: Path, name: str, data: Path, scratch: Path) -> dict[str, float]:
    """Subtracts a run on one record from a run on many, which leaves start-up out."""
    workload, runs = WORKLOADS[name], []
    folder = f"{workload.input}-shards"
    shard = min((data / folder).glob("*.tfrecord"))
    (scratch / folder).mkdir(exist_ok=True)
    for records in (RECORDS[workload.input], 1):
        (scratch / folder / "data.tfrecord").write_bytes(first_records(shard, records))
        runs.append(count(binary, workload.command, scratch))
    (samples, executed), (few, start_up) = runs
    executed.subtract(start_up)
    return {function: n / (samples - few) for function, n in executed.most_common()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--data", type=Path, required=True, help="the folder in which run.py has built its inputs")
    parser.add_argument("--profile", type=int, default=0, metavar="N", help="list each build's N busiest functions")
    options, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", scratch / "count.so", HERE / "count_blocks.c"],
                       check=True)
        binaries = [build(scratch / "neon", ""), build(scratch / "plain", "noasm")]
        for name in options.workloads:
            profiles = [per_sample(binary, name, options.data, scratch) for binary in binaries]
            neon, plain = (sum(profile.values()) for profile in profiles)
            print(f"{name:12} {neon / plain:.2f} (target {TARGET:.2f}): NEON {neon:,.0f}, plain {plain:,.0f}")
            for kind, profile in zip(("NEON", "plain"), profiles, strict=True):
                for function, n in list(profile.items())[:options.profile]:
                    print(f"  {kind:5} {n:12,.0f} {function}")
            missed |= neon > TARGET * plain
    return missed


if __name__ == "__main__":
    sys.exit(main())
