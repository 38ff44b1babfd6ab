"""Installs the peers, and builds each input the first time that it is needed."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ.get("PEERS", Path.home() / ".cache" / "tfshard-peers"))


def python(environment: str, script: str, *arguments: object) -> str:
    command = [PEERS / environment / "bin" / "python", "-B", HERE / script, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{script} failed:\n{done.stderr}")
    return done.stdout


@dataclass
class Inputs:
    folder: Path
    photos: Path
    seed: int

    def need(self, name: str) -> None:
        """Makes the folder NAME of images, if it is no table of rows, and NAME-shards."""
        if not name.startswith("rows"):
            self.build("torch", "make_images.py", name, self.photos, self.folder / name)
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


def add_options(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--photos", type=Path, required=True, help="a folder of JPEG photos")
    parser.add_argument("--tfshard", type=Path, help="the command to time (default: built from this checkout)")
    parser.add_argument("--data", type=Path, help="where inputs are built, once (default: beside the peers)")
    parser.add_argument("--seed", type=int, default=0, help="seeds the inputs")
    parser.add_argument("--passes", type=int, default=3, help="how many timed runs each figure is the median of")
    return parser


def prepare(options: argparse.Namespace) -> tuple[Path, Inputs]:
    """Installs the peers, and gives the command to time and the inputs."""
    subprocess.run([HERE / "setup.sh"], check=True, stdout=subprocess.DEVNULL)
    origin = hashlib.sha256(os.fsencode(options.photos.resolve())).hexdigest()[:8]
    inputs = Inputs((options.data or PEERS / f"data-{origin}-{options.seed}").resolve(), options.photos, options.seed)
    binary = (options.tfshard or inputs.folder / "tfshard").resolve()
    if not options.tfshard:
        subprocess.run(["go", "build", "-o", binary, "./cli/tfshard"], cwd=HERE.parent, check=True)
    return binary, inputs
