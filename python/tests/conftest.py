import gc
from collections.abc import Iterator
from pathlib import Path

import pytest
from support import SAMPLES, commands, picture

import tfshard


@pytest.fixture(scope="session")
def data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A set in which sample n has the key n, the class n % 3 and n % 3 boxes."""
    folder = tmp_path_factory.mktemp("data")
    fields = {"image": "image", "label": "class", "boxes": "objects", "id": {"kind": "bytes", "count": 1}}
    with tfshard.Writer(folder, fields, shards=3) as writer:
        for n in range(SAMPLES):
            boxes = {"boxes": [[3, 5, 12, 15], [6, 0, 24, 10]][: n % 3], "classes": ["ant", "bee"][: n % 3]}
            writer.add({"image": picture(n), "label": "abc"[n % 3], "boxes": boxes, "id": bytes([n, 0])}, key=str(n))
    return folder


@pytest.fixture(autouse=True)
def no_process_is_left() -> Iterator[None]:
    yield
    if commands():
        gc.collect()
    assert not commands()
