"""pydicom's side of the codec tests.

medical.py FOLDER CORPUS writes the corpus's DICOM files and variants of them. Beside each it puts
NAME.values (rescaled float32, for gray files) and NAME.rgb (as shown, if the file says how), frame after frame.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_windowing

# These come with pydicom.
SHIPPED = """examples_palette examples_ybr_color image_dfl liver_expb_1frame rtdose_expb rtdose_rle
SC_jpeg_no_color_transform
SC_rgb_dcmtk_+eb+cr SC_rgb_dcmtk_+eb+cy+np SC_rgb_rle_32bit_2frame SC_rgb_small_odd_big_endian SC_rgb_small_odd_jpeg
SC_ybr_full_422_uncompressed"""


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
    table = Dataset()
    table.add_new("LUTDescriptor", "SS", [300, -20, 16])
    table.add_new("LUTData", "US", rng.integers(0, 600, 300).tolist())
    files = {
        "table": ct(ModalityLUTSequence=[table], PixelData=rng.integers(-50, 350, 128 * 128, "i2").tobytes()),
        "frames": ct(NumberOfFrames=4, Rows=32),
        "bits": ct(
            BitsAllocated=1,
            BitsStored=1,
            PixelRepresentation=0,
            Rows=5,
            Columns=3,
            NumberOfFrames=8,
            PixelData=rng.bytes(15),
        ),
        "deflated": ct(),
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
    files["deflated"].file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    return files


def write_disguised(folder: Path, corpus: Path) -> None:
    """Stores the pixels of judged files in ways that pydicom does not read by itself."""

    def save(dataset: Dataset, source: str, name: str) -> None:
        dataset.save_as(folder / f"{name}.dcm")
        for judged in folder.glob(f"{source}.dcm.*"):
            shutil.copy(judged, folder / f"{name}.dcm{judged.suffix}")

    for predictor, source in enumerate(("windowed", "frames", "signed12", "unsigned8", "planar", "rgb16", "frames"), 1):
        dataset = pydicom.dcmread(folder / f"{source}.dcm")
        bits, frames = (
            dataset.BitsStored,
            dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns, dataset.SamplesPerPixel),
        )
        frames = (frames.astype(int) % 2**bits).astype(f"u{frames.itemsize}")
        coded = [imagecodecs.jpeg8_encode(f, lossless=True, predictor=predictor, bitspersample=bits) for f in frames]
        dataset.PixelData = encapsulate(coded, fragments_per_frame=3, has_bot=False)
        dataset.file_meta.TransferSyntaxUID = uid.JPEGLossless
        save(dataset, source, f"lossless{predictor}")
    dataset = pydicom.dcmread(folder / "signed12.dcm")
    dataset.update({"HighBit": 14, "PixelData": (dataset.pixel_array << 3).tobytes()})
    save(dataset, "signed12", "high-bit")
    dataset = pydicom.dcmread(corpus / "MR_small_bigendian.dcm")
    dataset.preamble, dataset.file_meta = None, pydicom.FileMetaDataset()
    save(dataset, "MR_small_bigendian", "bare")


def judge(path: Path) -> None:
    dataset = pydicom.dcmread(path)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        shown = apply_color_lut(dataset.pixel_array, dataset) >> 8
    elif dataset.SamplesPerPixel == 3:
        shown = dataset.pixel_array >> (dataset.BitsStored - 8)
    else:
        values = apply_modality_lut(dataset.pixel_array, dataset)
        Path(f"{path}.values").write_bytes(values.astype("<f4").tobytes())
        if "WindowCenter" not in dataset:
            return
        # These make the window span 0 to 65535.
        dataset.update({"BitsStored": 16, "PixelRepresentation": 0, "RescaleSlope": 1, "RescaleIntercept": 0})
        dataset.pop("ModalityLUTSequence", None)
        shown = apply_windowing(values, dataset) // 256
        if dataset.PhotometricInterpretation == "MONOCHROME1":
            shown = 255 - shown
        shown = shown.repeat(3)
    Path(f"{path}.rgb").write_bytes(shown.astype(np.uint8).tobytes())


def main(folder: Path, corpus: Path) -> None:
    for path in corpus.glob("*.dcm"):
        shutil.copy(path, folder)
    for name in SHIPPED.split():
        shutil.copy(Path(pydicom.__file__).parent / "data" / "test_files" / f"{name}.dcm", folder)
    for name, dataset in variants(corpus).items():
        dataset.save_as(folder / f"{name}.dcm")
    for path in folder.glob("*.dcm"):
        judge(path)
    write_disguised(folder, corpus)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
