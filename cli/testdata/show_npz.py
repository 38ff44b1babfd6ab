"""Prints each array of an archive: its name, type, shape and first values."""

import sys

import numpy as np

for name, array in sorted(np.load(sys.argv[1]).items()):
    print(name, array.dtype, array.shape, array.ravel()[:4].tolist())
