"""Builds the command, and each input the first time that it is needed."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from common import ANNOTATED
from workloads import COPIES, Workload

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ.get("PEERS", Path.home() / ".cache" / "tfshard-peers")).absolute()


def output_of(*command: object, stdin: str = "", folder: Path = HERE.parent, **environment: str) -> str:
    words = list(map(str, command))
    done = subprocess.run(
        words, input=stdin, cwd=folder, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def python(environment: str, script: str, *arguments: object, stdin: str = "", command: Path | None = None) -> str:
    """Runs a script, which may import this checkout's Python package and have it start the given command."""
    return output_of(PEERS / environment / "bin" / "python", "-B", HERE / script, *arguments, stdin=stdin,
                     PYTHONPATH=str(HERE.parent / "python"), TFSHARD=str(command or ""))


def build_command(binary: Path, tags: str = "", architecture: str = "") -> Path:
    output_of("go", "build", "-tags", tags, "-o", binary, "./cli/tfshard", GOARCH=architecture)
    return binary


@dataclass
class Inputs:
    folder: Path
    photos: Path
    seed: int
    binary: Path

    @cached_property
    def library(self) -> Path:
        output_of("go", "build", "-o", self.folder / "library", "./bench/library")
        return self.folder / "library"

    def tfshard(self, command: str) -> int:
        """Runs the command among the inputs, and returns how many records it handled."""
        return json.loads(output_of(self.binary, *command.split(), "--json", folder=self.folder))["records"]

    def prepare(self, workload: Workload) -> None:
        name = workload.input
        self.need(name)
        self.scratch("cache")
        if workload.form == "repeated":
            self.repeat(name, COPIES)
        elif workload.form == "packed":  # This is never kept, since the command under test writes it.
            self.scratch(f"{name}-packed")
            self.tfshard(f"pack {name} scratch/{name}-packed")

    def need(self, name: str) -> None:
        """Makes the folder NAME of images, if it is no table of rows, and NAME-shards, if it has no annotations."""
        if not name.startswith("rows"):
            self.build("torch", "make_images.py", name, self.photos, self.folder / name)
        if name not in ANNOTATED:
            self.build("tf", "make_shards.py", name, self.folder / name, self.folder / f"{name}-shards")

    def build(self, environment: str, script: str, name: str, source: Path, out: Path) -> None:
        if out.exists():
            return
        unfinished = self.scratch("unfinished")
        python(environment, script, name, source, unfinished, self.seed)
        unfinished.rename(out)
        os.sync()

    def scratch(self, name: str) -> Path:
        """Gives a path where nothing is."""
        path = self.folder / "scratch" / name
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def repeat(self, name: str, times: int) -> None:
        """Makes scratch/NAME-shards, a series that links to each of the input's shards several times."""
        out, originals = self.scratch(f"{name}-shards"), sorted((self.folder / f"{name}-shards").iterdir()) * times
        out.mkdir()
        for n, shard in enumerate(originals):
            os.link(shard, out / f"data-{n:05d}-of-{len(originals):05d}.tfrecord")
