#!/usr/bin/env python3
"""Times the tfshard command beside each peer on the same inputs, and prints its ratio to the fastest."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from chart import chart
from inputs import Inputs, add_options, prepare, python
from workloads import COPIES, IMAGES, MAIN

WORKLOADS = MAIN | IMAGES
GROUPS = {"main": list(MAIN), "images": list(IMAGES), "all": list(WORKLOADS)}
ENVIRONMENT = {"tf": "tf", "pack": "tf", "torch": "torch", "opencv": "torch", "processes": "torch", "dali": "dali",
               "imagehash": "data-judges"}


def our_rate(name: str, binary: Path, inputs: Inputs) -> float:
    workload = WORKLOADS[name]
    inputs.scratch("packed")
    command = [str(binary), *workload.command.split(), "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=inputs.folder, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode or json.loads(done.stdout)["records"] != workload.samples:
        sys.exit(f"{name}: tfshard did not handle {workload.samples} records:\n{done.stdout}{done.stderr}")
    return workload.samples / seconds


def compare(name: str, binary: Path, inputs: Inputs, passes: int) -> float:
    """Runs tfshard before and after the peers, so that a machine whose speed drifts favours neither."""
    workload = WORKLOADS[name]
    inputs.need(workload.input)
    inputs.repeat(workload.input, COPIES)

    def peer_rate(peer: str) -> float:
        output = python(ENVIRONMENT[peer], f"peer_{peer}.py", name, inputs.folder, passes)
        return statistics.median(json.loads(output.splitlines()[-1]))

    our_rate(name, binary, inputs)  # This warms the page cache and any --cache, as each peer's first pass does.
    rates = [our_rate(name, binary, inputs) for _ in range(passes)]
    peers = {peer: peer_rate(peer) for peer in workload.peers.split()}
    rates += [our_rate(name, binary, inputs) for _ in range(passes)]
    rate = statistics.median(rates)
    ratio = rate / max(peers.values())
    target = f" (target {workload.target}x)" if workload.target else ""
    figures = ", ".join(f"{peer} {rate:,.0f}/s" for peer, rate in peers.items())
    print(f"{name:20} {ratio:.2f}x{target}: tfshard {rate:,.0f}/s, {figures}", flush=True)
    return ratio


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["main"], help=", ".join([*GROUPS, *WORKLOADS]))
    parser.add_argument("--chart", type=Path, help="draw the main workloads' ratios in this SVG file")
    options = add_options(parser).parse_args()
    if unknown := set(options.workloads) - {*GROUPS, *WORKLOADS}:
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    return options


def main() -> int:
    options = arguments()
    binary, inputs = prepare(options)
    inputs.scratch("cache")
    names = [name for chosen in options.workloads for name in GROUPS.get(chosen, [chosen])]
    ratios = {name: compare(name, binary, inputs, options.passes) for name in names}
    if options.chart:
        options.chart.write_text(chart({name: ratio for name, ratio in ratios.items() if name in MAIN}))
    return any(ratio < WORKLOADS[name].target for name, ratio in ratios.items())


if __name__ == "__main__":
    sys.exit(main())
