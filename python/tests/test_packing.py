import io
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image
from support import DIGITS, picture

import tfshard

LABELLED = {"image": "image", "label": "class"}


def test_pack_and_verify_return_their_reports(tmp_path: Path) -> None:
    report = tfshard.pack(DIGITS, tmp_path, label_regex="^[^_]+", split={"train": 0.75, "test": 0.25})
    assert (report["splits"], report["charset"]) == ({"train": 18, "test": 6}, list("0123456789"))
    assert tfshard.verify(tmp_path, deep=True, expect={"train": 18, "test": 6})["records"] == 24

    shard = tmp_path / "test-00000-of-00001.tfrecord"
    damaged = bytearray(shard.read_bytes())
    damaged[40] ^= 1
    shard.write_bytes(damaged)
    with pytest.raises(tfshard.Error, match="record 0: .*checksum") as caught:
        tfshard.verify(tmp_path)
    assert (caught.value.file, caught.value.offset, caught.value.report["shards"]) == (str(shard), 0, 2)


def test_pack_lists_bad_files(tmp_path: Path) -> None:
    (tmp_path / "files/cat").mkdir(parents=True)
    Image.fromarray(picture(0)).save(tmp_path / "files/cat/good.png")
    (tmp_path / "files/cat/bad.png").write_text("no picture")
    with pytest.raises(tfshard.Error, match=r"(?s)bad\.png.*nothing was written"):
        tfshard.pack(tmp_path / "files", tmp_path / "set")
    report = tfshard.pack(tmp_path / "files", tmp_path / "set", on_error="skip")
    assert (report["records"], len(report["problems"])) == (1, 1)


def test_every_kind_comes_back(tmp_path: Path) -> None:
    fields: dict[str, Any] = {
        "image": "image",
        "label": {"kind": "text", "charset": list("ébc")},
        "segmentation": "mask",
        "boxes": {"kind": "objects", "classes": ["ant", "bee"], "columns": {"area": "floats"}},
        "tags": "classes",
        "place": {"kind": "floats", "count": 2},
        "counts": "ints",
        "notes": {"kind": "texts", "optional": True},
        "raw": "bytes",
    }
    values = {
        "image": picture(0)[::-1],
        "label": "cé",
        "segmentation": picture(0)[..., 0].astype(int),
        "boxes": {"boxes": np.array([[3, 5, 12, 15]]), "classes": [1], "area": [90]},
        "tags": ["y", "x"],
        "place": (1, 2.5),
        "counts": np.array([1, 2**40], ">i8"),
        "raw": [b"a\0", b""],
    }
    with tfshard.Writer(tmp_path, fields) as writer:
        writer.add(values, key="ké", split="test")
    assert writer.report and writer.report["splits"] == {"test": 1}
    features = ["tags:int64:*", "place:float:2", "counts:int64:*", "raw:bytes:*"]
    (sample,) = tfshard.Dataset(tmp_path, features=features, transform="rgb")
    wanted = {
        **{name: values[name] for name in ("segmentation", "place", "counts")},
        **{"images": values["image"], "values": [2, 0], "tags": [1, 0], "box_classes": [1], "area": [90]},
    }
    for name, value in wanted.items():
        np.testing.assert_array_equal(sample[name], value, name)
    np.testing.assert_allclose(sample["boxes"], [[3, 5, 12, 15]], rtol=1e-6)
    assert (sample["keys"], sample["texts"], sample["raw"]) == ("ké", "cé", values["raw"])


def test_images_in_every_form(tmp_path: Path) -> None:
    paletted, file = Image.fromarray(picture(0)).quantize(), io.BytesIO()
    paletted.save(file, "PNG")
    (tmp_path / "file.png").write_bytes(file.getvalue())
    pixels = np.asarray(paletted.convert("RGB"))
    with tfshard.Writer(tmp_path / "set", {"image": "image"}) as writer:
        for form in (paletted, file.getvalue(), tmp_path / "file.png", pixels, pixels.astype(np.uint16) * 257):
            writer.add({"image": form})
    (batch,) = tfshard.Loader(tmp_path / "set", transform="rgb")
    np.testing.assert_array_equal(batch["images"], [pixels] * 5)


def test_a_palette_keeps_its_transparency(tmp_path: Path) -> None:
    clear = Image.new("P", (4, 4))
    clear.putpalette([200, 0, 0])
    clear.info["transparency"] = 0
    with tfshard.Writer(tmp_path / "set", {"image": "image"}) as writer:
        writer.add({"image": clear})
    (batch,) = tfshard.Loader(tmp_path / "set", transform="rgb")
    assert (batch["images"] == 255).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": b"no picture"}, "image"),
        ({"image": "cat.png"}, "pathlib.Path"),
        ({"image": Path("/missing.png")}, "No such file"),
        ({"image": picture(0).T}, r"shape \[3 24 20\]"),
        ({"image": picture(0) / 255}, "uint8 or uint16"),
        ({"label": 1.5}, "whole numbers"),
        ({"label": 2**63}, "does not fit"),
        ({"label": 1e60}, "overflow"),
        ({"label": ["a", "b"]}, "needs one"),
        ({"label": []}, "class"),
        ({"label": ""}, "empty"),
        ({"label": None}, 'no value for the field "label"'),
        ({"label": object()}, "numbers, strings or paths"),
        ({"lable": "a"}, '"lable", which is not a field'),
    ],
)
def test_a_bad_sample_is_left_out(tmp_path: Path, change: dict[str, object], message: str) -> None:
    good = {"image": picture(0), "label": "a"}
    with tfshard.Writer(tmp_path, LABELLED) as writer:
        with pytest.raises(tfshard.Error, match=message) as caught:
            writer.add(good | change, key="bad")
        with pytest.raises(tfshard.Error, match="the key cannot be the number"):
            writer.add(good, key=5)  # type: ignore[arg-type]
        writer.add(good)
    assert (caught.value.key, writer.commit()["records"]) == ("bad", 1)


def test_annotations_are_checked_in_their_own_units(tmp_path: Path) -> None:
    fields = {"image": "image", "segmentation": {"kind": "mask", "wide": True}, "boxes": "objects"}
    good: dict[str, Any] = {"image": picture(0), "segmentation": np.full((20, 24), 300), "boxes": [[0, 0, 24, 20]]}
    with tfshard.Writer(tmp_path, fields) as writer:
        with pytest.raises(tfshard.Error, match="the id -1, .* from 0 to 65535"):
            writer.add(good | {"segmentation": np.full((20, 24), -1)})
        with pytest.raises(tfshard.Error, match=r"\[0 0 30 20\] .* in pixels.* 24x20"):
            writer.add(good | {"boxes": [[0, 0, 30, 20]]})
        with pytest.raises(tfshard.Error, match="not an image") as caught:
            writer.add(good | {"segmentation": b"no picture"}, key="the-key")
        writer.add(good)
    assert str(caught.value).count("the-key") == 1
    np.testing.assert_array_equal(tfshard.Dataset(tmp_path)[0]["segmentation"], good["segmentation"])


def test_skipping_lists_bad_samples(tmp_path: Path) -> None:
    with tfshard.Writer(tmp_path, LABELLED, on_error="skip") as writer:
        for key, image in (("damaged", b"no picture"), ("float", picture(0) / 255), ("good", picture(0))):
            writer.add({"image": image, "label": "a"}, key=key)
    report = writer.commit()
    assert (report["records"], {problem["key"] for problem in report["problems"]}) == (1, {"damaged", "float"})


def test_an_exception_publishes_nothing(tmp_path: Path) -> None:
    with pytest.raises(ZeroDivisionError), tfshard.Writer(tmp_path, LABELLED) as writer:
        for n in (1, 0):
            writer.add({"image": picture(0), "label": 1 // n})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("field", "message"), [("imag", "known kinds"), ({"kind": "ints", "cuont": 2}, "cuont")])
def test_wrong_fields_are_refused(tmp_path: Path, field: str | dict[str, Any], message: str) -> None:
    with pytest.raises(tfshard.Error, match=message):
        tfshard.Writer(tmp_path, {"x": field})
