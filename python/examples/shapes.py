"""Writes a small set for the other examples: a wide or a tall bar on noise, with its class and its box.

python shapes.py FOLDER
"""

import sys

import numpy as np

import tfshard


def draw(random: np.random.Generator) -> tuple[np.ndarray, str, list[int]]:
    name = str(random.choice(["tall", "wide"]))
    width, height = (8, 32) if name == "tall" else (32, 8)
    x, y = random.integers([64 - width, 64 - height]).tolist()
    image = random.integers(64, size=(64, 64, 3), dtype=np.uint8)
    image[y : y + height, x : x + width] = 255
    return image, name, [x, y, x + width, y + height]


def main(folder: str) -> None:
    random = np.random.default_rng(0)
    with tfshard.Writer(folder, {"image": "image", "label": "class", "boxes": "objects"}) as writer:
        for n in range(256):
            image, name, box = draw(random)
            writer.add({"image": image, "label": name, "boxes": {"boxes": [box], "classes": [name]}}, key=f"bar-{n}")
    print(tfshard.verify(folder, deep=True)["records"], "samples")


if __name__ == "__main__":
    main(sys.argv[1])
