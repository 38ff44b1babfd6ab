"""Prints the CRC-32 of the RGB pixels that Pillow decodes from each file named, and the file's name.

pillow.txt holds its output for the samples in this folder.
"""

import sys
import zlib
from pathlib import Path

from PIL import Image

for path in map(Path, sys.argv[1:]):
    print(f"{zlib.crc32(Image.open(path).convert('RGB').tobytes()):08x} {path.name}")
