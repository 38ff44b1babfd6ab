"""Compares runs that differ only in their number of shards or of workers."""

import gzip

from inputs import Inputs
from markdown_table import print_head, print_row
from pairs import compare
from workloads import COLUMNS, WORKLOADS

PARSE = f"{COLUMNS} --shuffle none --epochs 4"
BUDGET_MB = 800  # The loader's default.


def workers(command: str, few: int, many: int) -> tuple[str, str]:
    return f"{command} --workers {few}", f"{command} --workers {many}"


# Each row's two commands, and the least that the second's rate must be, as a multiple of the first's.
ROWS = {
    "1 shard, 2,000 shards": (f"read scratch/one {PARSE}", f"read scratch/many {PARSE}", 0.8),
    "8 gzip shards: 1 worker, 2": (*workers(f"read rows-gzip-shards {PARSE}", 1, 2), 1.2),
    "1 gzip stream: 1 worker, 2": (*workers(f"read scratch/stream.tfrecord {PARSE}", 1, 2), 0),
    **{f"`{name}`: 2 workers, 64": (*workers(WORKLOADS[name].command, 2, 64), 0.9)
       for name in ("parse", "ocr", "photo-train", "detect", "multi-crop")},
}


def report(inputs: Inputs, passes: int) -> bool:
    """Returns whether every ratio held, within the memory budget."""
    for name in "parse", "verify-gzip", "ocr", "photo-train", "detect":
        inputs.prepare(WORKLOADS[name])
    inputs.repeat("rows", 4)
    for name, count in ("one", 1), ("many", 2000):
        inputs.scratch(name)
        inputs.tfshard(f"reshard scratch/rows-shards scratch/{name} --shards {count}")
    with gzip.open(inputs.scratch("stream.tfrecord"), "wb", compresslevel=6) as stream:
        stream.writelines(shard.read_bytes() for shard in sorted((inputs.folder / "rows-shards").iterdir()))

    print_head("First, second", "Seconds: first", "second", "Ratio of rates", "Target", "Peak MB: first", "second")
    met = True
    for title, (*commands, target) in ROWS.items():
        first, second = compare(inputs, passes, *commands)
        met &= first.seconds / second.seconds >= target and second.peak_mb <= BUDGET_MB
        print_row(title, f"{first.seconds:.3f}", f"{second.seconds:.3f}", f"{first.seconds / second.seconds:.2f}x",
                  f"{target}x" if target else "", f"{first.peak_mb:,.0f}", f"{second.peak_mb:,.0f}")
    return met
