#!/usr/bin/env python3
"""Times each command on small and large sets, beside the time that it takes just to read the set's files."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from inputs import Inputs, add_options, prepare

COLUMNS = "--features id:bytes,label:int64,x:float:16 --batch 1024"
COMMANDS = {
    "verify": "verify {}", "verify --workers 1": "verify {} --workers 1", "verify --deep": "verify {} --deep",
    "read": "read {} {how}", "read --workers 1": "read {} {how} --workers 1",
    "read --shuffle global": "read {} {how} --shuffle global",
    "resume 90% in": "read {} {how} --state scratch/state.json --steps 1",
    "info": "info {}", "cat": "cat {}", "get": "get {} 9", "index": "index {} --out scratch/out",
    "reshard": "reshard {} scratch/out", "reshard --shuffle": "reshard {} scratch/out --shuffle",
    "repair": "repair {} scratch/out", "extract": "extract {} scratch/out", "preview": "preview {} scratch/out.png",
}
ONLY_FOR_PHOTOS = ("read --shuffle global", "extract", "preview")

# Each set, and the command that makes it.
SETS = {
    "10 photos": "pack scratch/ten-photos {}",
    "4,096 photos": "pack photos {}",
    "10M rows, 1 shard": "reshard scratch/rows-shards {} --shards 1",
    "2,000 shards": "reshard scratch/rows-shards {} --shards 2000",
    **{name: "reshard scratch/rows-shards {} --shards 8 --compression " + name for name in ("gzip", "zlib", "snappy")},
}


def seconds(command: list[str], inputs: Inputs, passes: int) -> str:
    times: list[float] = []
    while len(times) < passes and sum(times) < 5:
        inputs.scratch("out")
        (inputs.folder / "scratch" / "out.png").unlink(missing_ok=True)
        start = time.perf_counter()
        if subprocess.run(command, cwd=inputs.folder, stdout=subprocess.DEVNULL, check=False).returncode:
            return "refused"
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times):.3f}"


def column(name: str, binary: Path, inputs: Inputs, options: argparse.Namespace) -> dict[str, str]:
    folder, photos = inputs.scratch("set"), name.endswith("photos")

    def command(template: str) -> list[str]:
        words = template.format("scratch/set", how="--transform resize=224" if photos else COLUMNS).split()
        return [str(binary), *words]

    times = {"make it": seconds(command(SETS[name]), inputs, 1)}
    records = json.loads(subprocess.check_output(command("info {} --json"), cwd=inputs.folder))["records"]
    steps = max(1, records * 9 // 10 // (64 if photos else 1024))
    seconds(command(f"read {{}} {{how}} --steps {steps} --save-state scratch/state.json"), inputs, 1)
    times["read its bytes"] = seconds(["cat", *map(str, folder.glob("*.tfrecord*"))], inputs, options.passes)
    for row in options.commands or COMMANDS:
        skipped = not photos and row in ONLY_FOR_PHOTOS
        times[row] = "" if skipped else seconds(command(COMMANDS[row]), inputs, options.passes)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS)
    options = add_options(parser).parse_args()
    binary, inputs = prepare(options)
    inputs.need("photos")
    inputs.need("rows")
    inputs.repeat("rows", 10)
    (ten := inputs.scratch("ten-photos") / "class").mkdir(parents=True)
    for photo in sorted((inputs.folder / "photos").rglob("*.jpg"))[:10]:
        (ten / photo.name).hardlink_to(photo)

    columns = [column(name, binary, inputs, options) for name in options.sets]
    print("| Seconds |", " | ".join(options.sets), "|\n|---|" + "--:|" * len(columns))
    for row in columns[0]:
        print(f"| {row} |", " | ".join(times[row] for times in columns), "|")


if __name__ == "__main__":
    main()
