"""Draws the small JPEG files of this folder, one for each form of the format."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
CJPEG = Path(sys.executable).with_name("cjpeg")

# The options of libjpeg-turbo's cjpeg, and a scan script if there is one.
FORMS = {
    "444": ("-sample 1x1 -quality 98 -optimize", ""),
    "422": ("-sample 2x1", ""),
    "440": ("-sample 1x2", ""),
    "420": ("-sample 2x2", ""),
    "411": ("-sample 4x1", ""),
    "mixed-sampling": ("-sample 2x2,1x2,2x1", ""),
    "gray": ("-grayscale -sample 2x2", ""),
    "rgb": ("-rgb -quality 40", ""),
    "coarse": ("-quality 8", ""),
    "restart": ("-restart 3B", ""),
    "progressive": ("-progressive -sample 1x1 -quality 92", ""),
    "progressive-restart": ("-progressive -restart 5B", ""),
    "progressive-bands": ("", "0 1 2:0 0 0 0; 0:1 9 0 0; 1:1 63 0 0; 2:1 63 0 0; 0:10 63 0 0;"),
    "three-scans": ("", "2; 0; 1;"),
    "two-scans": ("-restart 1", "0; 1 2;"),
}


def draw(width: int, height: int) -> Image.Image:
    """Returns gradients with a saturated checkerboard and a patch of noise."""
    y, x = np.mgrid[:height, :width]
    pixels = np.dstack([x * 255 // width, y * 255 // height, (x + y) * 2 % 256])
    pixels[(x < 30) & (y > 25) & ((x // 3 + y // 5) % 2 == 0)] = (255, 0, 255)
    pixels[5:25, 40:] = np.random.default_rng(1).integers(0, 256, (20, width - 40, 3))
    return Image.fromarray(pixels.astype(np.uint8))


def main() -> None:
    picture = draw(75, 45)
    with tempfile.TemporaryDirectory() as folder:
        source, scans = Path(folder, "picture.ppm"), Path(folder, "scans")
        picture.save(source)
        for name, (options, script) in FORMS.items():
            scans.write_text(script)
            arguments = options.split() + (["-scans", str(scans)] if script else [])
            subprocess.run([CJPEG, *arguments, "-outfile", HERE / f"{name}.jpg", source], check=True)

    inks = Image.merge("CMYK", [*picture.split(), picture.convert("L").rotate(180)])
    inks.save(HERE / "cmyk.jpg", quality=40)
    # The same data means YCCK once the last byte of Adobe's segment says so.
    data = bytearray((HERE / "cmyk.jpg").read_bytes())
    data[data.index(b"Adobe") + 11] = 2
    (HERE / "ycck.jpg").write_bytes(data)
    picture.crop((40, 5, 43, 8)).save(HERE / "tiny.jpg")


if __name__ == "__main__":
    main()
