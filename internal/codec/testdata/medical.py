"""pydicom's side of the codec tests.

medical.py FOLDER CORPUS writes the corpus's DICOM files and variants of them. Beside each it
puts NAME.values (rescaled float32, for gray files) and NAME.rgb (as shown, if the file says how).
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels import apply_modality_lut, apply_windowing


def variants(corpus: Path) -> dict[str, Dataset]:
    rng = np.random.default_rng(1)

    def changed(source: str, **elements: Any) -> Dataset:  # noqa: ANN401
        dataset = pydicom.dcmread(corpus / source)
        dataset.update(elements)
        return dataset

    def ct(**elements: Any) -> Dataset:  # noqa: ANN401
        return changed("CT_small.dcm", **({"WindowCenter": [40, -600], "WindowWidth": [400, 1500]} | elements))

    def noise(bits: int, stored: int, signed: int) -> Dataset:
        layout = {"BitsAllocated": bits, "BitsStored": stored, "HighBit": stored - 1, "PixelRepresentation": signed}
        return ct(PixelData=rng.bytes(128 * 128 * bits // 8), RescaleSlope=0.25, RescaleIntercept=-3.5, **layout)

    def colour(**elements: Any) -> Dataset:  # noqa: ANN401
        size = 8 * 6 * 3 * elements.get("BitsAllocated", 8) // 8
        return changed("SC_rgb_small_odd.dcm", Rows=8, Columns=6, PixelData=rng.bytes(size), **elements)

    icon = Dataset()
    icon.update({"Rows": 2, "Columns": 2, "RescaleSlope": 9})
    icon.is_undefined_length_sequence_item = True
    files = {
        "windowed": ct(),
        "inverted": ct(PhotometricInterpretation="MONOCHROME1"),
        "exact": ct(VOILUTFunction="LINEAR_EXACT"),
        "nested": ct(IconImageSequence=[icon]),
        "signed12": noise(16, 12, 1),
        "unsigned12": noise(16, 12, 0),
        "unsigned8": noise(8, 8, 0),
        "signed20": noise(32, 20, 1),
        "planar": colour(PlanarConfiguration=1),
        "ybr": colour(PhotometricInterpretation="YBR_FULL"),
        "rgb16": colour(BitsAllocated=16, BitsStored=16, HighBit=15),
        "rle": ct(),
        "rle-rgb16": colour(BitsAllocated=16, BitsStored=16, HighBit=15),
    }
    files["nested"]["IconImageSequence"].is_undefined_length = True
    files["rle"].compress(uid.RLELossless)
    files["rle-rgb16"].compress(uid.RLELossless)
    return files


def judge(path: Path) -> None:
    dataset = pydicom.dcmread(path)
    if dataset.SamplesPerPixel == 3:
        shown = dataset.pixel_array >> (dataset.BitsStored - 8)
    else:
        values = apply_modality_lut(dataset.pixel_array, dataset)
        Path(f"{path}.values").write_bytes(values.astype("<f4").tobytes())
        if "WindowCenter" not in dataset:
            return
        # These make the window span 0 to 65535.
        dataset.update({"BitsStored": 16, "PixelRepresentation": 0, "RescaleSlope": 1, "RescaleIntercept": 0})
        shown = apply_windowing(values, dataset) // 256
        if dataset.PhotometricInterpretation == "MONOCHROME1":
            shown = 255 - shown
        shown = shown.repeat(3)
    Path(f"{path}.rgb").write_bytes(shown.astype(np.uint8).tobytes())


def main(folder: Path, corpus: Path) -> None:
    for path in corpus.glob("*.dcm"):
        shutil.copy(path, folder)
    for name, dataset in variants(corpus).items():
        dataset.save_as(folder / f"{name}.dcm")
    for path in folder.glob("*.dcm"):
        judge(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
