"""Builds one of the benchmark's image folders. Usage: make_images.py NAME PHOTO_FOLDER OUT SEED"""

import io
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pydicom
from common import ALPHABET, ANNOTATED, ANNOTATED_PHOTOS, CAPTCHAS, KINDS, LINES, PHOTOS
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

# A file's path below the folder, and its bytes.
Files = Iterator[tuple[str, bytes]]
ORIGINALS = 64  # How many photos are converted to each other kind.


def encoded(image: Image.Image, form: str, **options: object) -> bytes:
    image.save(out := io.BytesIO(), form, **options)
    return out.getvalue()


def copies(originals: list[bytes], count: int, extension: str, rng: random.Random) -> Files:
    for n in range(count):
        # Bytes after a JPEG's end marker make each copy distinct without changing its pixels.
        mark = b"%08d" % n if extension == "jpg" else b""
        yield f"class{rng.randrange(100):03d}/{n}.{extension}", originals[n % len(originals)] + mark


def annotated(name: str, photos: list[Path], rng: random.Random) -> Files:
    """Gives each photo up to 13 random objects of 20 classes: as YOLO's boxes, or as ellipses in a palette mask."""
    if name == "detect":
        yield "data.yaml", f"train: images/train\nnames: [{', '.join(f'class{n}' for n in range(20))}]\n".encode()
    originals = [path.read_bytes() for path in photos[:ANNOTATED_PHOTOS]]
    for n, (_, content) in enumerate(copies(originals, ANNOTATED_PHOTOS, "jpg", rng)):
        yield f"images/train/{n}.jpg", content
        sizes = [(rng.uniform(0.05, 0.6), rng.uniform(0.05, 0.6)) for _ in range(rng.randint(1, 13))]
        objects = [(rng.randrange(20), rng.uniform(0, 1 - w), rng.uniform(0, 1 - h), w, h) for w, h in sizes]
        if name == "detect":
            rows = (f"{label} {x + w / 2:.6f} {y + h / 2:.6f} {w:.6f} {h:.6f}\n" for label, x, y, w, h in objects)
            yield f"labels/train/{n}.txt", "".join(rows).encode()
            continue
        mask = Image.new("P", ImageOps.exif_transpose(Image.open(io.BytesIO(content))).size)
        mask.putpalette(rng.randbytes(3 * 256))
        for label, x, y, w, h in objects:
            ImageDraw.Draw(mask).ellipse(list(np.multiply([x, y, x + w, y + h], mask.size * 2)), label + 1)
        yield f"masks/train/{n}.png", encoded(mask, "PNG")


def captchas(rng: random.Random) -> Files:
    font = ImageFont.load_default(38)

    def colour(low: int, high: int) -> tuple[int, ...]:
        return tuple(rng.randint(low, high) for _ in range(3))

    for n in range(CAPTCHAS):
        text = "".join(rng.choices(ALPHABET, k=rng.randint(4, 6)))
        image = Image.new("RGB", (200, 60), colour(200, 255))
        draw = ImageDraw.Draw(image)
        for i, char in enumerate(text):
            draw.text((8 + 31 * i, rng.randint(0, 12)), char, colour(0, 140), font)
        for _ in range(4):
            draw.line([(rng.randrange(200), rng.randrange(60)) for _ in range(2)], colour(0, 200), 2)
        for _ in range(150):
            draw.point((rng.randrange(200), rng.randrange(60)), colour(0, 255))
        yield f"{text}_{n}.png", encoded(image, "PNG")


def writing(text: str, size: tuple[int, int], rng: random.Random) -> bytes:
    """Gives a gray PNG like a cleaned scan: uneven ink with soft edges, on white."""
    image = Image.new("L", size, 0)
    ImageDraw.Draw(image).text((rng.randint(2, 8), 0), text, 255, ImageFont.load_default(size[1] * 0.7))
    cover = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6)))
    ink = cover * np.random.default_rng(rng.getrandbits(32)).uniform(0.7, 1, cover.shape)
    return encoded(Image.fromarray(255 - ink.astype(np.uint8)), "PNG")


def words(count: int, rng: random.Random) -> str:
    return "-".join("".join(rng.choices(ALPHABET, k=rng.randint(2, 7))) for _ in range(count))


def lines(rng: random.Random) -> Files:
    for n in range(LINES):
        text = words(7, rng)
        yield f"{text}_{n}.png", writing(text.replace("-", " "), (952, 56), rng)


def twelve_megapixels(photo: Image.Image) -> bytes:
    """Tiles a photo at twice its size, which keeps about as much detail a pixel as a camera's file has."""
    tile = np.asarray(photo.resize((2 * photo.width, 2 * photo.height), Image.Resampling.BICUBIC))
    pixels = np.pad(tile, ((0, 3000), (0, 4000), (0, 0)), "symmetric")[:3000, :4000]
    return encoded(Image.fromarray(pixels), "JPEG", quality=92)


def twelve_bits(photo: Image.Image) -> np.ndarray:
    return (np.asarray(photo.convert("F").resize((512, 512))).clip(0, 255) * 16).astype(np.uint16)


def dicom(photo: Image.Image) -> bytes:
    scan = pydicom.Dataset()
    scan.SOPClassUID, scan.SOPInstanceUID = pydicom.uid.CTImageStorage, "1.2.3"
    scan.set_pixel_data(twelve_bits(photo), "MONOCHROME2", 12, generate_instance_uid=False)
    scan.RescaleSlope, scan.RescaleIntercept, scan.WindowCenter, scan.WindowWidth = 1, -1024, -600, 1500
    scan.save_as(out := io.BytesIO(), enforce_file_format=True)
    return out.getvalue()


def converters(rng: random.Random) -> dict[str, tuple[str, Callable[[Image.Image], bytes]]]:
    return {
        "digits": ("png", lambda _: writing(str(rng.randrange(10)), (28, 28), rng)),
        "long-lines": ("png", lambda _: writing(words(14, rng), (3000, 96), rng)),
        "thumbnails": ("jpg", lambda photo: encoded(photo.resize((96, 72)), "JPEG")),
        "12mp": ("jpg", twelve_megapixels),
        "progressive": ("jpg", lambda photo: encoded(photo, "JPEG", quality=90, progressive=True)),
        "png": ("png", lambda photo: encoded(photo, "PNG")),
        "palette": ("png", lambda photo: encoded(photo.quantize(), "PNG")),
        "png16": ("png", lambda photo: encoded(Image.fromarray(twelve_bits(photo) * 16), "PNG")),
        "webp": ("webp", lambda photo: encoded(photo, "WEBP")),
        "webp-lossless": ("webp", lambda photo: encoded(photo, "WEBP", lossless=True, method=2)),
        "gif": ("gif", lambda photo: encoded(photo, "GIF")),
        "bmp": ("bmp", lambda photo: encoded(photo, "BMP")),
        "tiff": ("tif", lambda photo: encoded(photo, "TIFF", compression="tiff_lzw")),
        "dicom": ("dcm", dicom),
    }


def files(name: str, source: Path, rng: random.Random) -> Files:
    if name in ("captchas", "lines"):
        return captchas(rng) if name == "captchas" else lines(rng)
    photos = [path for path in sorted(source.rglob("*")) if path.suffix.lower() in (".jpg", ".jpeg")]
    if not photos:
        sys.exit(f"{source} holds no JPEG files: name a folder of photos with --photos")
    rng.shuffle(photos)
    if name in ANNOTATED:
        return annotated(name, photos, rng)
    if name == "photos":
        return copies([path.read_bytes() for path in photos[:PHOTOS]], PHOTOS, "jpg", rng)
    extension, convert = converters(rng)[name]
    originals = [convert(Image.open(path).convert("RGB")) for path in photos[:ORIGINALS]]
    return copies(originals, KINDS[name][0], extension, rng)


def main(name: str, source: str, out: str, seed: str) -> None:
    for path, content in files(name, Path(source), random.Random(int(seed))):
        Path(out, path).parent.mkdir(parents=True, exist_ok=True)
        Path(out, path).write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
