#!/usr/bin/env python3
"""Measures tfshard, and prints the manual's tables in Markdown. Exits with 1 if a figure misses its target."""

import argparse
import hashlib
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import arm
import buckets
import ratios
import scaling
import survey
from inputs import HERE, PEERS, Inputs, build_command
from workloads import IMAGES, MAIN, TOOLS, WORKLOADS

REPORTS = """reports:
  main     the main workloads, each beside its peers
  images   other kinds of image, beside the peers
  tools    the other commands, Go calls and Python classes, beside the scripts that they replace
  survey   the time and memory of every command, on small and large sets
  buckets  photo training from a bucket with 50 ms of latency, beside the local disk
  scaling  many shards beside one, and many workers beside few
  arm      arm64 instructions a sample, counted under qemu
  steps    each transform step beside OpenCV
  all      all of these

workloads: """ + ", ".join(WORKLOADS)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=REPORTS, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["main"], help="reports or single workloads (default: main)")
    parser.add_argument("--photos", type=Path, required=True, help="a folder of JPEG photos")
    parser.add_argument("--tfshard", type=Path, help="the command to time (default: built from this checkout)")
    parser.add_argument("--data", type=Path, help="where inputs are built, once (default: beside the peers)")
    parser.add_argument("--seed", type=int, default=0, help="seeds the inputs")
    parser.add_argument("--passes", type=int, default=3, help="how many timed runs each figure is the median of")
    parser.add_argument("--chart", type=Path, help="main: draw the ratios in this SVG file")
    parser.add_argument("--set", action="append", choices=survey.SETS, metavar="NAME", help="survey: only this set")
    parser.add_argument("--row", action="append", choices=survey.COMMANDS, metavar="NAME", help="survey: only this row")
    parser.add_argument("--profile", type=int, default=0, metavar="N", help="arm: list the N busiest functions")
    options = parser.parse_args()
    reports = {line.split()[0] for line in REPORTS.splitlines() if line.startswith(" ")}
    if unknown := set(options.names) - {*reports, *WORKLOADS}:
        parser.error(f"no such report or workload: {', '.join(sorted(unknown))}")
    return options


def prepare(options: argparse.Namespace) -> Inputs:
    subprocess.run([HERE / "setup.sh"], check=True, stdout=subprocess.DEVNULL)
    origin = hashlib.sha256(bytes(options.photos.resolve())).hexdigest()[:8]
    folder = (options.data or PEERS / f"data-{origin}-{options.seed}").resolve()
    binary = options.tfshard.resolve() if options.tfshard else build_command(folder / "tfshard")
    return Inputs(folder, options.photos.resolve(), options.seed, binary)


def main() -> int:
    options = arguments()
    inputs = prepare(options)
    compare = partial(ratios.report, inputs, options.passes)
    # Each report returns whether it met its targets.
    reports: dict[str, Callable[[], bool]] = {
        "main": partial(compare, list(MAIN), options.chart),
        "images": partial(compare, list(IMAGES)),
        "tools": partial(compare, list(TOOLS)),
        "survey": partial(survey.report, inputs, options.passes, options.set, options.row),
        "buckets": partial(buckets.report, inputs, options.passes),
        "scaling": partial(scaling.report, inputs, options.passes),
        "arm": partial(arm.report, inputs, options.profile),
        "steps": ratios.report_steps,
    }
    chosen = [report for name, report in reports.items() if {name, "all"} & set(options.names)]
    if single := [name for name in options.names if name in WORKLOADS]:
        chosen.append(partial(compare, single))
    return not all([report() for report in chosen])


if __name__ == "__main__":
    sys.exit(main())
