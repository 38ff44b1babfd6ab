"""Pillow's side of the codec tests.

pillow.py write FOLDER PHOTO    writes image files in many forms
pillow.py decode FOLDER FILE... writes NAME.rgb and NAME.gray: what a viewer shows of each file
pillow.py encode FOLDER FILE... writes what Pillow stores of each file, as NAME.QUALITY.MODE
"""

import struct
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, PngImagePlugin


def write(folder: Path, photo: str) -> None:
    rgb = Image.open(photo).convert("RGB").resize((75, 49))
    rgba = rgb.copy()
    rgba.putalpha(Image.linear_gradient("L").resize(rgb.size))
    wide = Image.fromarray(np.asarray(rgb.convert("L")).astype(np.uint16) * 251 + 17)
    images = {mode: rgb.convert(mode) for mode in ("1", "L", "RGB", "CMYK")}
    images |= {"P": rgb.quantize(200), "RGBA": rgba, "LA": rgba.convert("LA"), "I;16": wide}

    def save(name: str, modes: str, **options: Any) -> None:  # noqa: ANN401
        for mode in modes.split():
            images[mode].save(folder / f"{mode.replace(';', '')}-{name}", **options)

    save("plain.png", "1 L LA P RGB RGBA I;16")
    save("keyed.png", "L P", transparency=rgb.convert("L").getpixel((9, 9)))
    save("plain.jpg", "L RGB CMYK")
    save("plain.gif", "1 L P")
    save("keyed.gif", "P", transparency=3, interlace=False)
    save("plain.bmp", "1 L P RGB RGBA")
    for compression in ("raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "zstd"):
        save(f"{compression}.tif", "1 L LA P RGB RGBA CMYK I;16", compression=compression)
    images |= {"YCbCr": rgb.convert("YCbCr"), "PA": images["P"].convert("PA")}
    save("rare.tif", "YCbCr PA", compression="tiff_lzw")
    save("jpeg.tif", "L RGB YCbCr", compression="jpeg", strip_size=4000)
    save("big.tif", "1 RGB", big_tiff=True)
    save("negative.tif", "1 L", compression="tiff_lzw", tiffinfo={262: 0, 266: 2})
    save("plain.pnm", "1 L RGB I;16")
    write_by_hand(folder)
    images["RGBX"] = rgb.convert("RGBX")
    save("spare.tif", "RGBX")
    cv2.imwrite(str(folder / "opencv.tif"), np.asarray(rgba))
    save("predicted.tif", "L RGB RGBA I;16", compression="tiff_lzw", tiffinfo={317: 2})
    save("strips.tif", "L RGB I;16", compression="tiff_adobe_deflate", tiffinfo={317: 2}, strip_size=900)
    images["I;16B"] = Image.fromarray(np.asarray(wide).astype(">u2"))
    save("big-endian.tif", "I;16B")
    rgb.resize((40, 30)).resize((400, 300), Image.Resampling.NEAREST).save(folder / "runs.tif", compression="tiff_lzw")
    for options in (0, 1, 4, 5):
        save(f"group3-{options}.tif", "1", compression="group3", tiffinfo={292: options}, strip_size=200)
    save("fax-runs.tif", "1", compression="tiff_ccitt")
    save("group4.tif", "1", compression="group4")
    save("reversed.tif", "1", compression="group4", tiffinfo={262: 0, 266: 2}, strip_size=100)
    runs = np.tri(2700, dtype=bool)[np.random.default_rng(1).permutation(2700)[:150]]
    Image.fromarray(np.vstack([runs, ~runs])).save(folder / "long-runs.tif", compression="group4")
    save("lossless.webp", "RGB RGBA", lossless=True)
    save("lossy.webp", "RGB RGBA")
    later = {"save_all": True, "append_images": [ImageOps.invert(rgb)]}
    for name in ("frames.png", "frames.gif", "frames.webp", "frames.tif"):
        save(name, "RGB", **later)

    # The first frame of these covers only a part of the canvas.
    images["RGBA"] = Image.new("RGBA", (90, 70))
    images["RGBA"].paste(rgba, (8, 12))
    later["append_images"] = [images["RGBA"].rotate(180)]
    save("inset.webp", "RGBA", **later)
    save("inset-lossless.webp", "RGBA", lossless=True, **later)

    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        for extension in ("jpg", "png", "webp", "tif"):
            save(f"turned{orientation}.{extension}", "RGB", exif=exif)
        save(f"turned{orientation}.png", "I;16", exif=exif)
        save(f"turned{orientation}.jpg", "L", exif=exif)

    xmp, text = b'<rdf:Description tiff:Orientation="6"/>', PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "<tiff:Orientation>8</tiff:Orientation>")
    for extension in ("jpg", "png", "webp", "tif"):
        save(f"xmp.{extension}", "RGB", xmp=xmp, pnginfo=text, tiffinfo={700: xmp})


def write_by_hand(folder: Path) -> None:
    """Writes forms that Pillow only reads."""
    rng = np.random.default_rng(1)
    for white, (kind, channels) in zip((7, 1000, 1000, 200), ((2, 1), (3, 3), (5, 1), (6, 3)), strict=True):
        samples = rng.integers(0, white + 1, 60 * channels).astype(">u2" if white > 255 else "u1")
        body = " ".join(map(str, samples)).encode() + b"\n" if kind < 4 else samples.tobytes()
        (folder / f"P{kind}.ppm").write_bytes(f"P{kind} # a comment\r10\n6 {white}\n".encode() + body)
    (folder / "P1.pbm").write_bytes(b"P1\n#\n4 3\n0110\n1 0 0 1 # a comment\n1100")
    for bits, masks in ((16, (0xF800, 0x7E0, 0x1F, 0)), (32, (0xFF, 0xFF00, 0xFF0000, 0xFF000000))):
        rows = rng.bytes(bits * 6)
        head = struct.pack("<2sIIIIiiHHI20x4I", b"BM", 70 + len(rows), 0, 70, 56, 8, -6, 1, bits, 3, *masks)
        (folder / f"masks{bits}.bmp").write_bytes(head + rows)


def as_viewed(path: str) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(path))
    header = Path(path).read_bytes()[:26]
    key = image.info.get("transparency")
    if image.mode.startswith("I"):  # Pillow would clip these values instead of scaling them.
        values = np.asarray(image)
        image = Image.fromarray(np.where(values == key, 255, values >> 8).astype(np.uint8))
    elif header[1:4] == b"PNG" and image.mode == "L" and key is not None:  # Pillow does not scale the key.
        image.info["transparency"] = key * 255 // (2 ** header[24] - 1)
    rgba = image.convert("RGBA")
    flat = Image.new("RGB", image.size, "white")
    flat.paste(rgba, mask=rgba)
    return flat


def main(command: str, folder: Path, paths: list[str]) -> None:
    if command == "write":
        write(folder, paths[0])
        return
    for path in paths:
        image, name = as_viewed(path), Path(path).name
        if command == "decode":
            (folder / f"{name}.rgb").write_bytes(image.tobytes())
            (folder / f"{name}.gray").write_bytes(image.convert("L").tobytes())
            continue
        for quality in (20, 75, 90, 100):
            for mode in ("L", "RGB"):
                image.convert(mode).save(folder / f"{name}.{quality}.{mode}", "JPEG", quality=quality)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
