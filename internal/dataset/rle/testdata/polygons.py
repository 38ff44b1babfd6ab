"""Prints pycocotools' compressed counts for each outline in a JSON file."""

import json
import sys
from pathlib import Path

from pycocotools import mask

for outline in json.loads(Path(sys.argv[1]).read_text()):
    parts = mask.frPyObjects(outline["Polygons"], outline["Size"]["Y"], outline["Size"]["X"])
    print(mask.encode(mask.decode(mask.merge(parts)))["counts"].decode())
