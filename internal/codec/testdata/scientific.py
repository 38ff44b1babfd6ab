"""tifffile's side of the codec tests.

scientific.py FOLDER writes TIFF files in many forms. Beside each it puts NAME.values (all samples, as float32)
and, if the samples are shades of a picture, NAME.rgb.
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

TYPES = ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "f2", "f4", "f8")
COMPRESSIONS = (None, "lzw", "zlib", "zstd", "packbits")


def main(folder: Path) -> None:
    rng, numbers = np.random.default_rng(1), itertools.count()

    def write(samples: np.ndarray, bits: int, **options: Any) -> None:  # noqa: ANN401
        """Writes with a random byte order, kind of offset and layout."""
        channels = samples.shape[2]
        path = folder / f"{next(numbers)}-{samples.dtype}-{bits}x{channels}-{options.get('compression')}.tif"
        planar = channels > 1 and options.get("compression") not in {"jpeg", "webp"} and rng.random() < 0.5
        options = {
            "photometric": "rgb" if channels == 3 else "minisblack",
            "planarconfig": "separate" if planar else "contig" if channels > 1 else None,
            "byteorder": rng.choice(["<", ">"]),
            "bigtiff": rng.random() < 0.5,
            **({"tile": (16, 32)} if rng.random() < 0.5 else {"rowsperstrip": 16}),
            **options,
        }
        tifffile.imwrite(path, samples.transpose(2, 0, 1) if planar else samples.squeeze(), **options)
        if options.get("compression") == "jpeg":
            samples = tifffile.imread(path).reshape(samples.shape)
        Path(f"{path}.values").write_bytes(samples.astype("<f4").tobytes())
        if samples.dtype.kind == "u" and bits <= 16 and channels in {1, 3}:
            full = 255 if bits <= 8 else 65535
            shades = np.round(samples.astype(float) * full / (2**bits - 1)).astype(int) // (full // 256 + 1)
            Path(f"{path}.rgb").write_bytes(shades.astype(np.uint8).repeat(3 // channels).tobytes())

    def noise(kind: str, channels: int) -> np.ndarray:
        if kind[0] == "f":
            return rng.normal(0, 1000, (37, 45, channels)).astype(kind)
        return np.frombuffer(rng.bytes(37 * 45 * channels * int(kind[1])), kind).reshape(37, 45, channels)

    for kind, compression, channels in itertools.product(TYPES, COMPRESSIONS, (1, 3, 6)):
        predictor = compression not in {None, "packbits"} and kind != "u8" and rng.random() < 0.5
        write(noise(kind, channels), 8 * int(kind[1]), compression=compression, predictor=predictor)
    for bits, channels in itertools.product((2, 3, 4, 6, 10, 12, 14, 20), (1, 3)):
        samples = noise("u1" if bits < 8 else "u2" if bits < 16 else "u4", channels) % 2**bits
        write(samples, bits, bitspersample=bits, tile=None, rowsperstrip=16, byteorder="<")
    for channels in (1, 3, 3, 3):
        write(noise("u1", channels), 8, compression="jpeg")
    write(noise("u1", 3), 8, compression="jpeg", compressionargs={"outcolorspace": "rgb"}, subsampling=(1, 1))
    write(noise("u1", 3), 8, compression="webp", compressionargs={"lossless": True})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
