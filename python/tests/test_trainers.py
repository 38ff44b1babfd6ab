"""The examples, and the loader under Lightning and Accelerate."""

import json
import math
import re
import sys
from pathlib import Path

import pytest
import torch
from support import AUGMENTED, DIGITS, REPOSITORY, python

import tfshard

EXAMPLES = REPOSITORY / "python/examples"


@pytest.fixture(autouse=True)
def ranks_meet_on_loopback(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="module")
def shapes(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("shapes")
    assert python(EXAMPLES / "shapes.py", folder) == "256 samples\n"
    return folder


def losses(output: str) -> list[float]:
    return [float(line.split()[-1]) for line in output.splitlines() if line.startswith("loss")]


def test_quickstart() -> None:
    assert python(EXAMPLES / "quickstart.py") == "(4, 50, 150, 1) with 17 characters in 4 labels\n" * 2


def test_classifier_resumes_exactly(shapes: Path, tmp_path: Path) -> None:
    whole, broken = tmp_path / "whole.pt", tmp_path / "broken.pt"
    unbroken = losses(python(EXAMPLES / "classifier.py", shapes, whole))
    first, rest = (
        python(EXAMPLES / "classifier.py", shapes, broken, 11),
        python(EXAMPLES / "classifier.py", shapes, broken),
    )
    assert (losses(first), losses(rest)) == (unbroken[:11], unbroken[11:])
    assert len(unbroken) == 4 * 256 / 32 and unbroken[-1] < unbroken[0] / 4
    torch.testing.assert_close(torch.load(broken)["model"], torch.load(whole)["model"], rtol=0, atol=0)


def test_photos(tmp_path: Path) -> None:
    tfshard.pack(DIGITS, tmp_path, label_regex="^.", label_kind="class")
    found = losses(python(EXAMPLES / "photos.py", tmp_path, 1))
    assert len(found) == 1 and math.isfinite(found[0])


def test_captchas_are_learned() -> None:
    lines = python(EXAMPLES / "captchas.py", DIGITS).splitlines()
    assert len(lines) == 24 and sum(line.split()[0] == line.split()[-1] for line in lines) >= 18


def test_detection(shapes: Path) -> None:
    found = losses(python(EXAMPLES / "detection.py", shapes))
    assert len(found) == 4 and all(map(math.isfinite, found))


def test_jax(shapes: Path) -> None:
    found = losses(python(EXAMPLES / "jax_steps.py", shapes))
    assert found[-1] < found[0] / 4


def test_lightning_and_accelerate_split_once(data: Path, tmp_path: Path) -> None:
    python(Path(__file__).with_name("trainers.py"), data, tmp_path)
    for rank in range(2):
        loader = tfshard.Loader(data, **AUGMENTED, rank=rank, world=2)
        keys = [list(batch["keys"]) for _ in range(2) for batch in loader]
        seen = json.loads((tmp_path / f"{rank}.json").read_text())
        assert seen == {"lightning": keys, "accelerate": keys, "from 2": keys[2:], "from 4": keys[4:]}


def test_python_in_the_manual_comes_from_examples() -> None:
    examples = [" ".join(file.read_text().split()) for file in EXAMPLES.glob("*.py")]
    manual = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]
    pages = "".join(page.read_text() for page in manual if page.name != "migrate.md")  # The command's tests run that.
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```$", pages)
    assert blocks
    for block in blocks:
        assert any(" ".join(block.split()) in example for example in examples), block
