import pickle
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from support import AUGMENTED, DIGITS, SAMPLES, contents, picture

import tfshard.torch


def test_tensors_outlive_their_batch(data: Path) -> None:
    loader = tfshard.torch.Loader(data, batch=2, features="id:bytes", transform="rgb")
    held = [(batch["keys"][1], batch["id"][1], batch["images"][1]) for _ in range(20) for batch in loader]
    for key, raw, image in held:
        assert raw == bytes([int(key), 0]) and torch.equal(image, torch.from_numpy(picture(int(key))))


def test_wrong_calls(data: Path) -> None:
    with pytest.raises(tfshard.Error, match="'gpu' cannot be used"):
        tfshard.torch.Loader(data, device="gpu", **AUGMENTED)
    batch = next(iter(tfshard.torch.Loader(data, **AUGMENTED)))
    with pytest.raises(tfshard.Error, match="no text labels"):
        tfshard.torch.ctc_targets(batch)
    with pytest.raises(tfshard.Error, match="no boxes"):
        tfshard.torch.detection_targets({"images": batch["images"]})


def test_device(data: Path) -> None:
    batch = next(iter(tfshard.torch.Loader(data, device="meta", **AUGMENTED)))
    assert batch["images"].is_meta and batch["images"].shape == (8, 16, 16, 3) and len(batch["keys"]) == 8


def test_copying_ahead_keeps_batches_and_state(data: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    if not torch.cuda.is_available():  # Stand-ins test the order of batches and states, though not the copy.
        for name in ("Stream", "stream", "current_stream"):
            monkeypatch.setattr(torch.cuda, name, MagicMock())
        monkeypatch.setattr(torch, "empty", MagicMock())
        for name in ("pin_memory", "to", "record_stream"):
            monkeypatch.setattr(torch.Tensor, name, lambda tensor, *_, **__: tensor.clone())
    here, there = tfshard.torch.Loader(data, **AUGMENTED), tfshard.torch.Loader(data, device="cuda", **AUGMENTED)
    for wanted, batch in zip(here, there, strict=True):
        assert batch["images"].is_cuda == torch.cuda.is_available()
        assert torch.equal(batch["images"].cpu(), wanted["images"])
        assert there.state_dict() == here.state_dict()


def test_ctc_targets() -> None:
    loader = tfshard.torch.Loader(DIGITS, label_regex="^[^_]+", batch=5, transform="resize=16")
    for batch in loader:
        targets, lengths = tfshard.torch.ctc_targets(batch)
        assert [loader.decode(row) for row in targets.split(lengths.tolist())] == batch["texts"]


def test_detection_targets(data: Path) -> None:
    (batch,) = tfshard.torch.Loader(data, transform="resize=48x40")
    for key, target in zip(batch["keys"], tfshard.torch.detection_targets(batch), strict=True):
        count = int(key) % 3
        torch.testing.assert_close(target["boxes"], torch.tensor([[6.0, 10, 24, 30], [12, 0, 48, 20]])[:count])
        torch.testing.assert_close(target["labels"], torch.tensor([1, 2])[:count])


def test_targets_with_keypoints_and_masks(tmp_path: Path) -> None:
    field = {"kind": "objects", "keypoints": ["tip"], "outlines": True, "ignorable": True}
    masks, points = picture(0).transpose(2, 0, 1) > 127, [[[3, 5, 2]], [[6, 10, 1]], [[12, 15, 2]]]
    objects = {"boxes": [[0, 0, 24, 20]] * 3, "keypoints": points, "masks": masks, "ignored": [False, True, False]}
    with tfshard.Writer(tmp_path, {"image": "image", "boxes": field}) as writer:
        writer.add({"image": picture(0), "boxes": objects})
    (batch,) = tfshard.torch.Loader(tmp_path, instance_masks=True)
    (target,) = tfshard.torch.detection_targets(batch)
    np.testing.assert_array_equal(target["masks"], masks[::2])
    np.testing.assert_allclose(target["keypoints"], points[::2], rtol=1e-6)
    assert target["labels"].tolist() == [1, 1]


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
def test_half_precision(data: Path, half: str) -> None:
    (full,), (batch,) = (tfshard.torch.Loader(data, transform=steps) for steps in ("unit", f"unit,{half}"))
    torch.testing.assert_close(batch["images"], full["images"].to(getattr(torch, half)))


def test_dataset_agrees_with_the_loader(data: Path) -> None:
    dataset, loader = tfshard.Dataset(data, **AUGMENTED), tfshard.Loader(data, **AUGMENTED, shuffle="none")
    dataset.set_epoch(1)
    loader.set_epoch(1)
    samples = list(pickle.loads(pickle.dumps(dataset)))
    assert len(samples) == len(dataset) == SAMPLES and dataset[-1]["keys"] == samples[-1]["keys"]
    for batch, start in zip(loader, range(0, SAMPLES, 8), strict=True):
        for name in ("keys", "images", "classes"):
            np.testing.assert_array_equal([sample[name] for sample in samples[start : start + 8]], batch[name])
    with pytest.raises(IndexError):
        dataset[SAMPLES]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_dataset_in_workers(start: str) -> None:
    dataset: Any = tfshard.Dataset(DIGITS, label_regex="^[^_]+", label_kind="class", transform="random-resized-crop=8")
    wanted = contents(torch.utils.data.DataLoader(dataset, 5))
    assert contents(torch.utils.data.DataLoader(dataset, 5, num_workers=2, multiprocessing_context=start)) == wanted
    assert dataset[0]["keys"] == wanted[0][0][0]
