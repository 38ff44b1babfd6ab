"""Prints, for a file of sparse labels and logits, TensorFlow's CTC losses and greedy decoding."""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf


def main(path: Path) -> None:
    batch = json.loads(path.read_text())
    sparse, steps = batch["Sparse"], batch["Steps"]
    labels = tf.SparseTensor(np.reshape(sparse["Indices"], (-1, 2)), np.int32(sparse["Values"]), sparse["Shape"])
    logits = np.float32(batch["Logits"]).reshape(len(steps), -1, batch["Classes"]).transpose(1, 0, 2)

    def is_finite(row: int) -> bool:
        label = tf.sparse.slice(labels, [row, 0], [1, sparse["Shape"][1]])
        try:
            loss = tf.compat.v1.nn.ctc_loss(label, logits[:, row : row + 1], steps[row : row + 1])
        except tf.errors.InvalidArgumentError as error:
            if "Not enough time" not in error.message:
                raise
            return False
        return bool(np.isfinite(loss))

    losses = tf.nn.ctc_loss(labels, logits, None, [len(logits)] * len(steps), blank_index=batch["Blank"])
    (decoded,), _ = tf.nn.ctc_greedy_decoder(logits, steps)
    result = {
        "losses": losses.numpy().tolist(),
        "finite": [is_finite(row) for row in range(len(steps))],
        "decoded": tf.RaggedTensor.from_sparse(decoded).to_list(),
    }
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
