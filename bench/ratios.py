"""Times tfshard beside each peer on the same inputs, and gives its ratio to the fastest."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from chart import chart
from inputs import Inputs, output_of, python
from markdown_table import print_head, print_row
from workloads import WORKLOADS, Workload

# Each peer's name in the tables, and its Python environment. Its script is peer_KEY.py.
PEERS = {
    "tf": ("tf.data", "tf"), "pack": ("Pillow and TensorFlow", "tf"), "torch": ("PyTorch", "torch"),
    "opencv": ("OpenCV", "torch"), "processes": ("OpenCV", "torch"), "dali": ("DALI", "dali"),
    "imagehash": ("imagehash", "data-judges"), "scripts": ("A script", "tf"),
}


def command_rate(workload: Workload, inputs: Inputs) -> float:
    inputs.scratch("out")
    printed, lists = inputs.folder / "scratch" / "printed", workload.command.startswith("cat ")
    words = [str(inputs.binary), *workload.command.split(), *([] if lists else ["--json"])]
    if words[1] == "library":
        words[:2] = [str(inputs.library)]
    with open(printed, "w+") as file:
        start = time.perf_counter()
        done = subprocess.run(words, cwd=inputs.folder, stdout=file, stderr=subprocess.PIPE, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"tfshard {workload.command} failed:\n{done.stderr}")
        file.seek(0)
        records = sum(1 for _ in file) if lists else json.load(file)["records"]
    if records != workload.samples:
        sys.exit(f"tfshard {workload.command} handled {records} records, not {workload.samples}")
    return records / seconds


def compare(name: str, inputs: Inputs, passes: int) -> tuple[float, dict[str, float]]:
    """Runs tfshard before and after the peers, so that a machine whose speed drifts favours neither."""
    workload = WORKLOADS[name]
    inputs.prepare(workload)

    def script_rates(environment: str, script: str, job: str) -> list[float]:
        output = python(environment, script, job, inputs.folder, passes, command=inputs.binary)
        return json.loads(output.splitlines()[-1])

    def our_rates() -> list[float]:
        if workload.command:
            return [command_rate(workload, inputs) for _ in range(passes)]
        return script_rates("torch", "through_python.py", name)

    if workload.command:
        command_rate(workload, inputs)  # This warms the page cache and any --cache, as each script's first pass does.
    rates, peers = our_rates(), {}
    for peer in workload.peers.split():
        title, environment = PEERS[peer]
        peers[title] = statistics.median(script_rates(environment, f"peer_{peer}.py", workload.peers_run or name))
    return statistics.median(rates + our_rates()), peers


def report(inputs: Inputs, passes: int, names: list[str], chart_file: Path | None = None) -> bool:
    print_head("Workload", "tfshard", "Peers, fastest first", "Ratio", "Target")
    ratios = {}
    for name in names:
        rate, peers = compare(name, inputs, passes)
        ratios[name], target = rate / max(peers.values()), WORKLOADS[name].target
        figures = "; ".join(f"{peer} {peers[peer]:,.0f}" for peer in sorted(peers, key=lambda peer: -peers[peer]))
        print_row(f"`{name}`", f"{rate:,.0f}", figures, f"{ratios[name]:.2f}x", f"{target}x" if target else "")
    if chart_file:
        chart_file.write_text(chart(ratios))
    return all(ratio >= WORKLOADS[name].target for name, ratio in ratios.items())


def report_steps() -> bool:
    ours = output_of("go", "test", "./transform", "-run", "^$", "-bench", "Step", "-benchtime", "20ms")
    print(python("torch", "peer_steps.py", stdin=ours))
    return True  # Single steps have no target.
