"""Runs pipelines in Pillow, OpenCV, torchvision and pydicom.

The argument names a JSON list of cases, each with a file and a pipeline in which no step has a real choice.
For each, this prints the result's height, width and channels as int32, and then its values as float32.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pydicom
import torch
import torchvision.transforms.functional as tv
import torchvision.transforms.v2.functional as v2
from PIL import Image, ImageOps
from torchvision.transforms.v2 import TrivialAugmentWide


def pil(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels)


def planes_of(pixels: np.ndarray) -> torch.Tensor:
    return torch.tensor(np.atleast_3d(pixels)).permute(2, 0, 1)


def pixels_of(planes: torch.Tensor) -> np.ndarray:
    return planes.permute(1, 2, 0).numpy()


def size_of(text: str) -> tuple[int, int]:
    width, _, height = text.partition("x")
    return int(width), int(height or width)


def fixed(text: str) -> float:
    """The value of a range whose ends are equal."""
    return float(text[: len(text) // 2])


def resize(pixels: np.ndarray, size: str, method: str = "bilinear") -> np.ndarray:
    width, height = size_of(size)
    if method == "opencv":
        return cv2.resize(pixels, (width, height))
    if method == "nearest":
        return pixels_of(torch.nn.functional.interpolate(planes_of(pixels)[None].float(), (height, width))[0])
    return np.asarray(pil(pixels).resize((width, height), Image.Resampling[method.upper()]))


def fill_of(text: str) -> list[float] | None:
    return [float(text)] if float(text) else None


def rotate(pixels: np.ndarray, degrees: str, mode: str = "", fill: str = "0") -> np.ndarray:
    blend = tv.InterpolationMode("nearest" if mode == "nearest" else "bilinear")
    return pixels_of(v2.rotate(planes_of(pixels), float(degrees), blend, expand=mode == "expand", fill=fill_of(fill)))


def affine(pixels: np.ndarray, degrees: str, scale: str, shear: str, fill: str = "0") -> np.ndarray:
    blend = tv.InterpolationMode.BILINEAR
    shears = [fixed(shear), 0]
    return pixels_of(v2.affine(planes_of(pixels), fixed(degrees), [0, 0], fixed(scale), shears, blend, fill_of(fill)))


def policy_move(name: str, pixels: np.ndarray, amount: str, mode: str = "bilinear", fill: str = "0") -> np.ndarray:
    apply = TrivialAugmentWide()._apply_image_or_video_transform
    return pixels_of(
        apply(planes_of(pixels), name, float(amount), tv.InterpolationMode(mode), {"others": fill_of(fill)})
    )


def jitter_colors(pixels: np.ndarray, **ranges: str) -> np.ndarray:
    ((name, amount),) = ranges.items()
    if name == "hue":  # Pillow's hue has only 256 steps.
        return pixels_of(tv.adjust_hue(planes_of(pixels) / 255, fixed(amount)) * 255).round()
    return np.asarray(getattr(tv, f"adjust_{name}")(pil(pixels), fixed(amount)))


def normalize(pixels: np.ndarray, mean: str, deviation: str = "", levels: str = "") -> np.ndarray:
    if mean == "imagenet":
        mean, deviation = "0.485/0.456/0.406", "0.229/0.224/0.225"
    planes = tv.to_tensor(pil(pixels)) * (255 if levels else 1)
    means, deviations = ([float(word) for word in text.split("/")] for text in (mean, deviation))
    return pixels_of(tv.normalize(planes, means, deviations))


def window(pixels: np.ndarray, center: str, width: str) -> np.ndarray:
    shades = np.clip((pixels.astype(np.float64) - float(center) + 0.5) / (float(width) - 1) + 0.5, 0, 1)
    return (shades * 65535 // 256).astype(np.uint8)


def on_white(image: Image.Image) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if image.mode == "I;16":
        return np.asarray(image).astype(np.float32)
    canvas = Image.new("RGB", image.size, "white")
    canvas.paste(image.convert("RGB"), mask=image.convert("RGBA"))
    return np.asarray(canvas)


def load(path: str) -> np.ndarray:
    if path.endswith(".dcm"):
        file = pydicom.dcmread(path)
        return pydicom.pixels.apply_modality_lut(file.pixel_array, file).astype(np.float32)
    return on_white(Image.open(path))


STEPS: dict[str, Callable[..., np.ndarray]] = {
    "gray": lambda p: p if p.ndim == 2 else np.asarray(pil(p).convert("L")),
    "rgb": lambda p: np.asarray(pil(p).convert("RGB")),
    "window": window,
    "threshold": lambda p, level: cv2.threshold(p, int(level), 255, cv2.THRESH_BINARY)[1],
    "median": lambda p, size: cv2.medianBlur(p, int(size)),
    "gaussian": lambda p, size: cv2.GaussianBlur(p, (int(size), int(size)), 0),
    "invert": cv2.bitwise_not,
    "contrast": lambda p, level: p * (p / (255 if p.dtype == np.uint8 else 1) > fixed(level)),
    "color-jitter": jitter_colors,
    "resize": resize,
    "resize-short": lambda p, side: np.asarray(tv.resize(pil(p), [int(side)])),
    "resize-width": lambda p, width, method: resize(p, f"{width}x{len(p)}", method),
    "center-crop": lambda p, size: np.asarray(tv.center_crop(pil(p), list(size_of(size)[::-1]))),
    "transpose": lambda p: np.ascontiguousarray(p.swapaxes(0, 1)),
    "pad": lambda p, sides, fill: np.asarray(tv.pad(pil(p), [int(side) for side in sides.split("/")], int(fill))),
    "rotate": rotate,
    "random-affine": affine,
    "posterize": lambda p, bits: pixels_of(v2.posterize(planes_of(p), int(bits))),
    "solarize": lambda p, level: pixels_of(v2.solarize(planes_of(p), int(level))),
    "equalize": lambda p: pixels_of(v2.equalize(planes_of(p))),
    "autocontrast": lambda p: pixels_of(v2.autocontrast(planes_of(p))),
    "sharpness": lambda p, factor: pixels_of(v2.adjust_sharpness(planes_of(p), float(factor))),
    "brightness": lambda p, factor: np.asarray(tv.adjust_brightness(pil(p), float(factor))),
    "adjust-contrast": lambda p, factor: np.asarray(tv.adjust_contrast(pil(p), float(factor))),
    "saturation": lambda p, factor: np.asarray(tv.adjust_saturation(pil(p), float(factor))),
    "erode": lambda p, size: cv2.erode(p, np.ones((int(size), int(size)), np.uint8)),
    "dilate": lambda p, size: cv2.dilate(p, np.ones((int(size), int(size)), np.uint8)),
    "random-blur": lambda p, _, sigma: cv2.GaussianBlur(p, (0, 0), fixed(sigma)),
    "random-gray": lambda p, _: np.asarray(v2.rgb_to_grayscale(pil(p), 1 if p.ndim == 2 else 3)),
    "translate-x": partial(policy_move, "TranslateX"),
    "translate-y": partial(policy_move, "TranslateY"),
    "shear-x": partial(policy_move, "ShearX"),
    "shear-y": partial(policy_move, "ShearY"),
    "jpeg": lambda p, quality: pixels_of(v2.jpeg(planes_of(p), int(quality))),
    "float16": lambda p: torch.tensor(p).half().view(torch.uint16).numpy(),
    "bfloat16": lambda p: torch.tensor(p).bfloat16().view(torch.uint16).numpy(),
    "unit": lambda p: p.astype(np.float32) / np.float32(255),
    "normalize": normalize,
}


def main() -> None:
    for case in json.loads(Path(sys.argv[1]).read_text()):
        pixels = load(case["File"])
        for step in case["Spec"].split(","):
            name, _, text = step.partition("=")
            words = [word.split("=") for word in text.split(":") if word]
            pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
            named = {w[0]: w[1] for w in words if len(w) == 2}
            pixels = STEPS[name](pixels, *(w[0] for w in words if len(w) == 1), **named)
        pixels = np.atleast_3d(pixels)
        sys.stdout.buffer.write(np.array(pixels.shape, "<i4").tobytes() + pixels.astype("<f4").tobytes())


if __name__ == "__main__":
    main()
