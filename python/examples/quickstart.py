"""Packs the sample captchas, and prints their batches. Run it from the root of the repository."""

import tempfile

import numpy as np

import tfshard


def train(images: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    print(images.shape, "with", len(values), "characters in", indices[-1, 0] + 1, "labels")


def main(data: str) -> None:
    tfshard.pack("examples/samples/captchas", data, label_regex="^[^_]+")

    loader = tfshard.Loader(data, split="train", batch=64, seed=1, transform="gray,resize=150x50,unit")
    for _ in range(2):  # Each pass is the next epoch.
        for batch in loader:  # NumPy arrays, with no copy. tfshard.torch.Loader gives tensors.
            train(batch["images"], batch["indices"], batch["values"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
