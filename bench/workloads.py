"""What is timed: each workload's command, its peers, and the ratio to the fastest of them that it must reach."""

from dataclasses import dataclass, replace
from typing import Literal

from common import (
    ALPHABET, ANNOTATED_BATCH, ANNOTATED_PHOTOS, AUGMENT, BATCH, CAPTCHAS, GRAY_KINDS, KINDS, LINES, MIN_AFTER_DEQUEUE,
    OCR_STEPS, PHOTOS, PREVIEWED, ROW_BATCH, ROW_FEATURES, ROWS,
)

COPIES = 8  # A scan of the shards alone is so short that process start-up would be most of it.
SHUFFLED = f"--batch {BATCH} --min-after-dequeue {MIN_AFTER_DEQUEUE}"
TRAIN = f"{SHUFFLED} --transform {AUGMENT}"
PHOTO_PEERS = "tf torch opencv dali"
COLUMNS = f"--batch {ROW_BATCH} --features {ROW_FEATURES}"


@dataclass
class Workload:
    target: float  # Zero where the figure is only reported.
    peers: str
    input: str
    samples: int
    command: str  # Empty where through_python.py does the work. The word library runs that Go program.
    form: Literal["plain", "repeated", "packed"] = "plain"  # What is made of the input before the timing starts.
    peers_run: str = ""  # The peers' name for the job, if it is not the workload's.


def read(target: float, peers: str, name: str, samples: int, flags: str, epochs: int = 2) -> Workload:
    """Reads shards that TensorFlow wrote."""
    return Workload(target, peers, name, epochs * samples, f"read {name}-shards --epochs {epochs} {flags}")


def read_packed(target: float, peers: str, name: str, samples: int, flags: str) -> Workload:
    """Reads shards that tfshard wrote."""
    return Workload(target, peers, name, 2 * samples, f"read scratch/{name}-packed --epochs 2 {flags}", "packed")


def read_annotated(target: float, name: str, steps: str) -> Workload:
    return read_packed(target, "opencv", name, ANNOTATED_PHOTOS, f"--batch {ANNOTATED_BATCH} --transform {steps}")


def verify(target: float, name: str, samples: int) -> Workload:
    return Workload(target, "tf", name, COPIES * samples, f"verify scratch/{name}-shards", "repeated")


def pack(name: str, samples: int, flags: str = "") -> Workload:
    return Workload(3, "pack", name, samples, f"pack {name} scratch/out {flags}")


MAIN = {
    "verify-large": verify(4, "photos", PHOTOS),
    "verify-small": verify(20, "rows", ROWS),
    "verify-gzip": verify(3, "rows-gzip", ROWS),
    "verify-deep": Workload(6, "tf", "photos", PHOTOS, "verify photos-shards --deep"),
    "audit": Workload(5, "imagehash", "photos", PHOTOS, "audit photos-shards"),
    "parse": read(8, "tf", "rows", ROWS, f"{COLUMNS} --shuffle none", epochs=4),
    "ocr": read(7, "tf torch dali", "captchas", CAPTCHAS, f"{SHUFFLED} --charset {ALPHABET} --transform {OCR_STEPS}"),
    "captcha-chain": read(2, "torch processes", "captchas", CAPTCHAS,
                          f"{SHUFFLED} --charset {ALPHABET} --transform "
                          "gray,threshold=127,median=3,gaussian=3,resize=150x50:opencv,transpose,unit"),
    "handwriting": read(2, "processes", "lines", LINES,
                        f"{SHUFFLED} --charset {ALPHABET}- --transform gray,jitter,"
                        "random-affine=degrees=2:scale=0.9-1.1:shear=10:fill=white,"
                        "resize-width=952:nearest,invert,contrast,unit"),
    "photo-train": read(4, PHOTO_PEERS, "photos", PHOTOS, TRAIN),
    "photo-packed": replace(read_packed(5, PHOTO_PEERS, "photos", PHOTOS, TRAIN), peers_run="photo-train"),
    "python-train": Workload(4, PHOTO_PEERS, "photos", PHOTOS, "", "packed", peers_run="photo-train"),
    "recipe": read_packed(7, "torch", "photos", PHOTOS,
                          f"{SHUFFLED} --transform random-resized-crop=176,flip,trivial-augment,normalize=imagenet,"
                          "erase=0.1,chw,mixup-cutmix=0.2:1"),
    "detect": read_annotated(3, "detect", "letterbox=640,random-affine=scale=0.5-1.5:translate=0.1/0.1:fill=114,flip"),
    "segment": read_annotated(3.5, "segment", "random-resized-crop=512:scale=0.25-1,flip,normalize=imagenet"),
    "multi-crop": read(7, "torch", "photos", PHOTOS, f"{SHUFFLED} --transform dino", epochs=1),
    "photo-cached": read(2.5, "tf opencv", "photos", PHOTOS,
                         f"{SHUFFLED} --cache scratch/cache "
                         "--transform rgb,resize=256x256,random-crop=224,flip,normalize=imagenet", epochs=4),
    "pack-photos": pack("photos", PHOTOS),
    "pack-resize": pack("photos", PHOTOS, "--transform rgb,resize-short=256 --quality 90"),
    "pack-captchas": pack("captchas", CAPTCHAS, "--label-regex ^[^_]+"),
}

IMAGES = {
    **{f"train-{kind}": read(2, PHOTO_PEERS, kind, KINDS[kind][0], TRAIN)
       for kind in ("12mp", "thumbnails")},
    **{f"decode-{kind}": read(0, "processes", kind, count,
                              f"{SHUFFLED} --transform {'gray' if kind in GRAY_KINDS else 'rgb'},resize={side}:opencv")
       for kind, (count, side) in KINDS.items()},
}

# In a command, {} is the shards.
ON_SHARDS = {
    "cat": "cat {}", "cat-full": "cat {} --full", "info": "info {} --all", "index": "index {} --out scratch/out",
    "reshard": "reshard {} scratch/out", "shuffle": "reshard {} scratch/out --shuffle", "diff": "diff {0} {0}",
}
TOOLS = {
    **{f"{job}-{name}": Workload(1, "scripts", name, count, command.format(f"{name}-shards"))
       for job, command in ON_SHARDS.items() for name, count in (("photos", PHOTOS), ("rows", ROWS))},
    "extract-photos": Workload(1, "scripts", "photos", PHOTOS, "extract photos-shards scratch/out"),
    "preview": Workload(1, "scripts", "photos", PREVIEWED, "preview photos-shards scratch/out/sheet.png"),
    "go-train": Workload(4, PHOTO_PEERS, "photos", 2 * PHOTOS, f"library read scratch/photos-packed {AUGMENT}",
                         "packed", peers_run="photo-train"),
    **{f"go-write-{name}": Workload(1, "scripts", name, count, f"library write {name} scratch/out",
                                    peers_run=f"write-{name}")
       for name, count in (("photos", PHOTOS), ("captchas", CAPTCHAS))},
    "python-ocr": Workload(2, "tf torch dali", "captchas", CAPTCHAS, "", peers_run="ocr"),
    "python-parse": Workload(2, "tf", "rows", ROWS, "", peers_run="parse"),
    "python-by-number": Workload(1, "torch", "photos", PHOTOS, "", "packed"),
    **{f"python-write-{name}": Workload(1, "scripts", name, count, "", peers_run=f"write-{name}")
       for name, count in (("photos", PHOTOS), ("captchas", CAPTCHAS))},
}

WORKLOADS = MAIN | IMAGES | TOOLS
