"""Measures each command on small and large sets, beside a plain read of the set's files."""

import shlex

from inputs import Inputs
from markdown_table import print_head, print_row
from pairs import Cost, cost_of, median
from workloads import COLUMNS

# In a command, {} is the set, and {how} says how to read it.
FOR_ALL = {
    "verify": "verify {}", "verify --workers 1": "verify {} --workers 1", "verify --deep": "verify {} --deep",
    "read": "read {} {how}", "read --workers 1": "read {} {how} --workers 1",
    "read --take": "read {} {how} --take 0.1", "read --where": "read {} {how} --where 'label < 10'",
    "resume 90% in": "read {} {how} --state scratch/state.json --steps 1",
    "info": "info {}", "cat": "cat {}", "get": "get {} 9", "index": "index {} --out scratch/out",
    "reshard": "reshard {} scratch/out", "reshard --shuffle": "reshard {} scratch/out --shuffle",
    "repair": "repair {} scratch/out",
}
FOR_PHOTOS = {
    "read --shuffle global": "read {} {how} --shuffle global", "read --balance": "read {} {how} --balance",
    "read --mix": "read {how} --mix {0}=0.5,scratch/twin=0.5",
    "audit": "audit {}", "diff": "diff {} scratch/twin", "preview": "preview {} scratch/out.png",
    "extract": "extract {} scratch/out",
    **{f"extract --format {form}": "extract {} scratch/out --format " + form for form in ("parquet", "webdataset")},
}
COMMANDS = FOR_ALL | FOR_PHOTOS

# Each set, and the command that makes it.
SETS = {
    "10 photos": "pack scratch/ten-photos {}",
    "4,096 photos": "pack photos {}",
    "10M rows, 1 shard": "reshard scratch/rows-shards {} --shards 1",
    "2,000 shards": "reshard scratch/rows-shards {} --shards 2000",
    **{name: "reshard scratch/rows-shards {} --shards 8 --compression " + name for name in ("gzip", "zlib", "snappy")},
}

# The tables, and how each writes its figures. A Cost has a figure for each.
# Linux starts a child's peak at this script's own size, which the row "read its bytes" shows.
TABLES = {"Seconds": ".3f", "Processor seconds": ".3f", "Peak MB": ",.0f"}


def measure(command: list[str], inputs: Inputs, passes: int) -> Cost | None:
    """Gives the medians of several runs, or of fewer once they have taken five seconds."""
    runs: list[Cost] = []
    while len(runs) < passes and sum(run.seconds for run in runs) < 5:
        inputs.scratch("out")
        (inputs.folder / "scratch" / "out.png").unlink(missing_ok=True)
        if not (cost := cost_of(command, inputs)):
            return None
        runs.append(cost)
    return median(runs)


def column(name: str, rows: list[str], inputs: Inputs, passes: int) -> dict[str, Cost | None]:
    folder, photos = inputs.scratch("set"), name.endswith("photos")

    def command(template: str) -> list[str]:
        words = template.format("scratch/set", how="--transform resize=224" if photos else COLUMNS)
        return [str(inputs.binary), *shlex.split(words)]

    costs = {"make it": measure(command(SETS[name]), inputs, 1)}
    if photos:  # The same samples in another order, so that diff must compare them one by one.
        inputs.tfshard(f"reshard scratch/set {inputs.scratch('twin').relative_to(inputs.folder)} --shuffle")
    steps = max(1, inputs.tfshard("info scratch/set") * 9 // 10 // (64 if photos else 1024))
    if "resume 90% in" in rows:
        measure(command(f"read {{}} {{how}} --steps {steps} --save-state scratch/state.json"), inputs, 1)
    costs["read its bytes"] = measure(["cat", *map(str, folder.glob("*.tfrecord*"))], inputs, passes)
    return costs | {row: measure(command(COMMANDS[row]), inputs, passes) for row in rows if photos or row in FOR_ALL}


def report(inputs: Inputs, passes: int, sets: list[str] | None, rows: list[str] | None) -> bool:
    """Returns whether every command ran."""
    inputs.need("photos")
    inputs.need("rows")
    inputs.repeat("rows", 10)
    (ten := inputs.scratch("ten-photos") / "class").mkdir(parents=True)
    for photo in sorted((inputs.folder / "photos").rglob("*.jpg"))[:10]:
        (ten / photo.name).hardlink_to(photo)

    columns = {name: column(name, rows or list(COMMANDS), inputs, passes) for name in sets or SETS}
    for n, (title, form) in enumerate(TABLES.items()):
        print_head(title, *columns)
        for row in dict.fromkeys(row for costs in columns.values() for row in costs):
            print_row(row, *(
                format(cost[n], form) if (cost := costs.get(row)) else "failed" if row in costs else ""
                for costs in columns.values()))
    return all(cost for costs in columns.values() for cost in costs.values())
