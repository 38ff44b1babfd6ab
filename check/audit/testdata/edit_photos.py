"""Saves each photo and one edit of it below a folder for each kind. Usage: edit_photos.py PHOTOS OUT

Prints how many edits pHash finds within 10 bits, and NumPy's moments over all pixels of the last folder.
"""

import json
import random
import sys
from collections.abc import Callable
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image, ImageEnhance, ImageOps

rng = random.Random(7)


def crop(image: Image.Image, share: float = 0) -> Image.Image:
    left, top, right, bottom = (int((share or rng.uniform(0, 0.05)) * side) for side in 2 * image.size)
    return image.crop((left, top, image.width - right, image.height - bottom))


def resize(image: Image.Image) -> Image.Image:
    return image.resize((image.width * 2 // 5, image.height * 2 // 5))


def brighten(image: Image.Image) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(1.3)


EDITS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "resized": resize, "recompressed": lambda image: image, "brightened": brighten, "mirrored": ImageOps.mirror,
    "cropped": crop, "cropped-most": lambda image: crop(image, 0.05),
    "combined": lambda image: resize(brighten(ImageOps.mirror(crop(image)))),
}


def main(photos: str, out: str) -> None:
    found, count, sums, squares = dict.fromkeys(EDITS, 0), 0, np.zeros(3), np.zeros(3)
    for file in sorted(Path(photos).iterdir()):
        photo = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
        own = imagehash.phash(photo)
        for kind, edit in EDITS.items():
            folder = Path(out, kind, file.stem)
            folder.mkdir(parents=True)
            (folder / "photo.jpg").write_bytes(file.read_bytes())
            edit(photo).save(folder / "edit.jpg", quality=25 if kind == "recompressed" else 80)
            edited = Image.open(folder / "edit.jpg")
            found[kind] += int(imagehash.phash(edited) - own <= 10)
        for image in photo, edited:
            pixels = np.asarray(image).reshape(-1, 3) / 255
            count, sums, squares = count + len(pixels), sums + pixels.sum(0), squares + (pixels * pixels).sum(0)
    mean = sums / count
    print(json.dumps({"found": found, "mean": list(mean), "deviation": list(np.sqrt(squares / count - mean * mean))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
