"""Reads the output of `go test -bench Step`, and times OpenCV on one thread for each of its lines."""

import re
import sys
import timeit
from collections.abc import Callable

import cv2
import numpy as np

FILTERS = {
    "opencv": cv2.INTER_LINEAR,
    "nearest": cv2.INTER_NEAREST,
    "bicubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
}


def peer(spec: str, p: np.ndarray) -> Callable[..., np.ndarray] | None:
    """Returns the step as a function of its destination, which may be None."""
    name, _, text = spec.partition("=")
    first, _, option = text.partition(":")
    size = p.shape[1], p.shape[0]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), int(first) if name == "rotate" else 0, 1)
    gray, hsv, color = np.empty(p.shape[:2], np.uint8), np.empty_like(p), p.ndim == 3
    grid = np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)
    noise, shifts, corners = np.empty_like(grid), np.empty_like(grid), np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    tilted = np.float32([[0.1, 0.2], [0.8, 0.1], [0.9, 0.8], [0.2, 0.9]])
    tilt = cv2.getPerspectiveTransform(corners * np.float32(size), tilted * np.float32(size))
    table, draws = np.arange(256, dtype=np.uint8), np.empty(p.shape, np.int16)

    def to_gray(dst: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(p, cv2.COLOR_RGB2GRAY, dst) if color else p

    def saturation(dst: np.ndarray) -> np.ndarray:
        return cv2.addWeighted(p, 1.2, cv2.cvtColor(to_gray(gray), cv2.COLOR_GRAY2RGB, hsv), -0.2, 0, dst)

    def hue(dst: np.ndarray) -> np.ndarray:  # The turn itself is left out, in OpenCV's favour.
        return cv2.cvtColor(cv2.cvtColor(p, cv2.COLOR_RGB2HSV, hsv), cv2.COLOR_HSV2RGB, dst)

    def elastic(dst: np.ndarray) -> np.ndarray:
        places = cv2.GaussianBlur(cv2.randu(noise, (-25, -25), (25, 25)), (41, 41), 5, shifts)
        return cv2.remap(p, cv2.add(places, grid, places), None, cv2.INTER_LINEAR, dst)

    steps: dict[str, Callable[..., np.ndarray] | None] = {
        "gray": to_gray if color else None,
        "threshold": lambda dst: cv2.threshold(p, 127, 255, cv2.THRESH_BINARY, dst)[1],
        "invert": lambda dst: cv2.bitwise_not(p, dst),
        "contrast": lambda dst: cv2.threshold(p, 30, 255, cv2.THRESH_TOZERO, dst)[1],
        "median": lambda dst: cv2.medianBlur(p, int(first), dst),
        "gaussian": lambda dst: cv2.GaussianBlur(p, (int(first), int(first)), 0, dst),
        "resize": lambda dst: cv2.resize(p, [int(n) for n in first.split("x")], dst, interpolation=FILTERS[option]),
        "transpose": lambda dst: cv2.transpose(p, dst),
        "pad": lambda dst: cv2.copyMakeBorder(p, 10, 10, 10, 10, cv2.BORDER_CONSTANT, dst),
        "rotate": lambda dst: cv2.warpAffine(p, turn, size, dst, FILTERS[option or "opencv"]),
        "perspective": lambda dst: cv2.warpPerspective(p, tilt, size, dst),
        "elastic": elastic,
        "rotate=90:expand": lambda dst: cv2.rotate(p, cv2.ROTATE_90_COUNTERCLOCKWISE, dst),
        "rotate=180": lambda dst: cv2.rotate(p, cv2.ROTATE_180, dst),
        "color-jitter=brightness=0.4": lambda dst: cv2.convertScaleAbs(p, dst, 1.2),
        "color-jitter=contrast=0.4": lambda dst: cv2.addWeighted(p, 1.2, p, 0, -0.2 * cv2.mean(to_gray(gray))[0], dst),
        "color-jitter=saturation=0.4": saturation if color else None,
        "color-jitter=hue=0.1": hue if color else None,
        "posterize": lambda dst: cv2.LUT(p, table, dst),
        "solarize": lambda dst: cv2.LUT(p, table, dst),
        "equalize": lambda dst: cv2.equalizeHist(p.reshape(len(p), -1), dst),  # One histogram, in OpenCV's favour.
        "autocontrast": lambda dst: cv2.normalize(p, dst, 0, 200, cv2.NORM_MINMAX),
        "sharpness": lambda dst: cv2.filter2D(p, -1, np.full((3, 3), 1 / 9), dst),
        "erode": lambda dst: cv2.erode(p, np.ones((3, 3), np.uint8), dst),
        "dilate": lambda dst: cv2.dilate(p, np.ones((7, 7), np.uint8), dst),
        "random-blur": lambda dst: cv2.GaussianBlur(p, (0, 0), 1, dst),
        "noise": lambda dst: cv2.add(p, cv2.randn(draws, (0,) * 4, (25,) * 4), dst, dtype=cv2.CV_8U),
        "jpeg": lambda _: cv2.imdecode(cv2.imencode(".jpg", p, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], -1),
        "shear-x": lambda dst: cv2.warpAffine(p, np.array([[1, -0.3, 0], [0, 1, 0]]), size, dst),
        "translate-x": lambda dst: cv2.copyMakeBorder(p[:, :-10], 0, 0, 10, 0, cv2.BORDER_CONSTANT, dst),
        "unit": lambda dst: np.multiply(p, np.float32(1 / 255), out=dst),
    }
    return steps[spec] if spec in steps else steps[name]


def nanoseconds(step: Callable[..., np.ndarray]) -> float:
    dst = step(None)
    timer = timeit.Timer(lambda: step(dst))
    calls = max(1, int(0.004 / timer.timeit(1)))
    return min(timer.repeat(3 if calls > 1 else 1, calls)) / calls * 1e9


def main() -> None:
    cv2.setNumThreads(0)
    pattern = r"BenchmarkStep/(gray|rgb)-(\d+)x(\d+)/(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op"
    for kind, width, height, spec, ours in re.findall(pattern, sys.stdin.read()):
        shape = (int(height), int(width), 3)[: 3 if kind == "rgb" else 2]
        if step := peer(spec, np.random.default_rng(1).integers(0, 256, shape, np.uint8)):
            theirs = nanoseconds(step)
            times = f"{float(ours) / 1e3:10.1f} µs, OpenCV {theirs / 1e3:10.1f} µs"
            print(f"{kind} {width}x{height} {spec:28} {times}: {float(ours) / theirs:.2f}")


if __name__ == "__main__":
    main()
