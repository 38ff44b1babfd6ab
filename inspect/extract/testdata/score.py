"""Prints what pycocotools finds in a COCO file, and how it scores the file's own objects as results."""

import contextlib
import json
import sys

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

with contextlib.redirect_stdout(sys.stderr):
    truth = COCO(sys.argv[1])
    objects = list(truth.anns.values())
    scores = []
    for kind in ("bbox", "segm"):
        judge = COCOeval(truth, truth.loadRes([{**one, "score": 1} for one in objects]), kind)
        judge.evaluate()
        judge.accumulate()
        judge.summarize()
        scores.append(round(judge.stats[0], 6))
print(json.dumps({
    "images": truth.getImgIds(), "categories": truth.getCatIds(), "scores": scores,
    "pixels": {one["id"]: int(truth.annToMask(one).sum()) for one in objects},
    "boxes": [one["bbox"] for one in objects],
}))
