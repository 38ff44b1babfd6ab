"""Prints the SHA-256 of the payloads that TensorFlow reads from each file, whose name is its compression."""

import hashlib
import sys
from pathlib import Path

import tensorflow as tf

for path in sys.argv[1:]:
    compression = Path(path).name.upper().replace("NONE", "")
    payloads = tf.data.TFRecordDataset(path, compression).as_numpy_iterator()
    print(hashlib.sha256(b"".join(payloads)).hexdigest())
