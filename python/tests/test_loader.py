import json
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import AUGMENTED, DIGITS, SAMPLES, command, contents, picture

import tfshard

TEXT = {"label_regex": "^[^_]+", "batch": 5, "transform": "gray,resize-height=16"}
BUCKETED = {**TEXT, "pad": 0, "bucket": 2}


@pytest.mark.parametrize(
    ("path", "options"),
    [
        (None, AUGMENTED),
        (None, {"batch": 16, "transform": ["resize=200", "unit", "float16"]}),
        (DIGITS, {**TEXT, "label_kind": "class", "balance": True, "take": 20, "transform": "resize=8,unit,mixup=0.2"}),
        (DIGITS, {**TEXT, "transform": "rgb,view=2,random-resized-crop=16,flip"}),
        (None, {"batch": 1, "shuffle": "global", "rank": 1, "world": 2, "masks": True, "drop_last": None}),
        (None, {"features": ["id:bytes", "boxes:float:*"], "drop_last": True, "batch": 7}),
        (DIGITS, {**BUCKETED, "dense": True, "replace": {"1": "7", "2": "3"}}),
    ],
)
def test_batches_equal_those_of_npz(data: Path, tmp_path: Path, path: Path | None, options: dict[str, Any]) -> None:
    spelled = {name: ",".join(value) if isinstance(value, list) else value for name, value in options.items()}
    command("read", path or data, npz=tmp_path, epochs=2, **spelled)
    loader = tfshard.Loader(path or data, **options)
    batches = list(loader) + list(loader)
    assert len(batches) == 2 * len(loader)
    for batch, file in zip(batches, sorted(tmp_path.iterdir()), strict=True):
        with np.load(file) as wanted:
            assert list(batch) == wanted.files
            assert batch.pop("keys") == [key.decode() for key in wanted["keys"]]
            for name, array in batch.items():
                np.testing.assert_array_equal(array, wanted[name], strict=True)


def test_a_mix_takes_the_place_of_the_path(data: Path, tmp_path: Path) -> None:
    shares = {data: 0.75, shutil.copytree(data, tmp_path / "other"): 0.25}
    listed = command("read", "--list", mix=",".join(f"{path}={share}" for path, share in shares.items()), batch=8)
    keys = [json.loads(line)["keys"] for line in listed.splitlines()]
    assert [batch["keys"] for batch in tfshard.Loader(mix=shares, batch=8)] == keys


def test_views_outlive_their_batch_and_the_loader(data: Path) -> None:
    with tfshard.Loader(data, batch=2) as loader:
        views = [(int(batch["keys"][1]), batch["images"][1, 2:].T) for _ in range(20) for batch in loader]
    del loader
    for n, view in views:
        assert not view.flags.owndata
        np.testing.assert_array_equal(view, picture(n)[2:].T)


def test_memory_is_reused_though_other_arrays_are_held(data: Path) -> None:
    loader = tfshard.Loader(data, batch=10, transform="resize=400")
    held = [(batch["images"].ctypes.data, batch["classes"]) for _ in range(20) for batch in loader]
    assert len({address for address, _ in held}) < 15
    assert np.bincount(np.concatenate([classes for _, classes in held])).tolist() == [340, 340, 320]


@pytest.mark.parametrize(("path", "options"), [(None, AUGMENTED), (DIGITS, BUCKETED)])
def test_resumes_after_every_batch(data: Path, path: Path | None, options: dict[str, Any]) -> None:
    loader = tfshard.Loader(path or data, **options)
    states, batches = [loader.state_dict()], []
    for batch in (batch for _ in range(2) for batch in loader):
        batches += contents([batch])
        states.append(json.loads(json.dumps(loader.state_dict())))
    for done, state in enumerate(states):
        loader.load_state_dict(state)
        assert (loader.state_dict(), loader.epoch) == (state, done // len(loader))
        assert contents(batch for _ in range(loader.epoch, 2) for batch in loader) == batches[done:]

        loader.load_state_dict(state)  # A loop that sets each epoch, from that of the state.
        rest = []
        for epoch in range(state["epoch"], 2):
            loader.set_epoch(epoch)
            rest += contents(loader)
        assert rest == batches[done:]


def test_state_is_that_of_the_command(data: Path, tmp_path: Path) -> None:
    command("read", data, steps=3, save_state=tmp_path / "state", **AUGMENTED)
    loader = tfshard.Loader(data, **AUGMENTED)
    assert len(list(islice(loader, 3))) == 3
    assert loader.state_dict() == json.loads((tmp_path / "state").read_text())


def test_a_wrong_state_changes_nothing(data: Path) -> None:
    loader = tfshard.Loader(data, seed=1)
    with pytest.raises(tfshard.Error, match="seed was 2 and is 1"):
        loader.load_state_dict(tfshard.Loader(data, seed=2).state_dict())
    with pytest.raises(tfshard.Error, match="not a loader's state"):
        loader.load_state_dict({"epoch": "one"})
    assert contents(loader) == contents(tfshard.Loader(data, seed=1))


def test_epochs(data: Path) -> None:
    loader = tfshard.Loader(data, **AUGMENTED)
    epochs = [contents(loader) for _ in range(4)]
    assert epochs[0] != epochs[1]
    for epoch in (2, 2, 0):
        loader.set_epoch(epoch)
        assert contents(loader) == epochs[epoch]
    assert contents(islice(loader, 2)) == epochs[1][:2]  # A pass that is left early counts too.
    assert contents(pickle.loads(pickle.dumps(loader))) == epochs[2]
    pairs = list(zip(loader, loader, strict=True))
    assert [contents(side) for side in zip(*pairs, strict=True)] == epochs[2:]


def test_passes_on_several_threads_get_an_epoch_each(data: Path) -> None:
    loader = tfshard.Loader(data, **AUGMENTED)
    epochs = [contents(loader) for _ in range(4)]
    loader.set_epoch(0)
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(contents, [loader] * 4)) == sorted(epochs)


def test_describes_the_data(data: Path) -> None:
    loader = tfshard.Loader(data)
    assert (loader.classes, loader.class_count, loader.blank) == (["a", "b", "c"], 3, -1)
    assert loader.sample_count == SAMPLES
    assert loader.feature_classes["box_classes"] == ["ant", "bee"]
    with pytest.raises(tfshard.Error, match="not text"):
        loader.decode([1])
    loader = tfshard.Loader(DIGITS, **BUCKETED, dense=True, blank="first")
    assert (loader.charset, loader.class_count, loader.blank) == (list("0123456789"), 11, 0)
    assert tfshard.Loader(DIGITS, **TEXT, charset=loader.charset[::-1]).charset == list("9876543210")
    for batch in loader:
        assert [loader.decode(row) for row in batch["targets"]] == [key.split("_")[0] for key in batch["keys"]]


def test_stats_count_what_was_handed_over(data: Path) -> None:
    loader = tfshard.Loader(data, **AUGMENTED)
    contents([*islice(loader, 2), *loader])
    stats = loader.stats()
    assert (stats["records"], stats["batches"], stats["skipped"]) == (16 + SAMPLES, 9, 0)
    assert stats["decoding_seconds"] > 0 and stats["waiting_for_input_seconds"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bacth": 2}, "did you mean --batch"),
        ({"batch": 0}, "give a whole number from 1"),
        ({"bucket": 2}, "add --pad"),
        ({"epochs": 2}, "each pass is an epoch"),
        ({"cache": False}, "--cache takes a value or None, and not False"),
        ({"shuffle": True}, r"buffer\|global\|none"),
        ({"charset": ["a", "<unk>"]}, "one character"),
        ({"path": [Path("a"), Path("b")]}, "one folder, file, glob or URL"),
    ],
)
def test_options_are_checked_at_once(data: Path, options: dict[str, Any], message: str) -> None:
    with pytest.raises(tfshard.Error, match=message) as caught:
        tfshard.Loader(**{"path": data, **options})
    assert caught.value.kind == "usage"


def test_a_bad_sample_has_its_place(caplog: pytest.LogCaptureFixture, tmp_path: Path) -> None:
    tfshard.pack(DIGITS, tmp_path, label_regex="^[^_]+")
    options = {"charset": "012345679", "batch": 1, "shuffle": "none"}
    skipping = tfshard.Loader(tmp_path, on_error="skip", **options)
    keys = [list(batch["keys"]) for batch in skipping]
    assert {bad["key"] for bad in skipping.skipped} == {file.name for file in DIGITS.glob("*8*_*")}
    assert skipping.skipped[0]["key"] in caplog.text

    loader = tfshard.Loader(tmp_path, **options)
    with pytest.raises(tfshard.Error, match=skipping.skipped[0]["key"]) as caught:
        list(loader)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.record, error.key) == ("data", keys.index([]), skipping.skipped[0]["key"])
    assert error.file == str(tmp_path / "train-00000-of-00001.tfrecord")
    assert loader.state_dict()["position"] == error.record


def test_paths_keep_their_meaning(data: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(data, tmp_path / "-é a,b")
    monkeypatch.chdir(tmp_path)
    loader = tfshard.Loader("-é a,b")
    loader.close()
    monkeypatch.chdir("/")
    assert contents(loader) == contents(tfshard.Loader(data))


def test_reads_over_http(data: Path) -> None:
    """The server is a thread of this interpreter, so it can answer only if waiting releases the GIL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=data)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            remote = contents(tfshard.Loader(f"http://127.0.0.1:{server.server_port}/", **AUGMENTED))
        finally:
            server.shutdown()
    assert remote == contents(tfshard.Loader(data, **AUGMENTED))
