"""What is timed: each workload's command, its peers, and the ratio to the fastest of them that it must reach."""

from dataclasses import dataclass

from common import ALPHABET, BATCH, CAPTCHAS, GRAY_KINDS, KINDS, LINES, MIN_AFTER_DEQUEUE, PHOTOS, ROW_BATCH, ROWS

COPIES = 8  # A scan of the shards alone is so short that process start-up would be most of it.
SHUFFLED = f"--batch {BATCH} --min-after-dequeue {MIN_AFTER_DEQUEUE}"
AUGMENT = "--transform rgb,random-resized-crop=224,flip,normalize=imagenet"


@dataclass
class Workload:
    target: float  # Zero where the figure is only reported.
    peers: str
    input: str
    samples: int
    command: str


def read(target: float, peers: str, name: str, samples: int, flags: str, epochs: int = 2) -> Workload:
    return Workload(target, peers, name, epochs * samples, f"read {name}-shards --epochs {epochs} {flags}")


def verify(target: float, name: str, samples: int) -> Workload:
    return Workload(target, "tf", name, COPIES * samples, f"verify scratch/{name}-shards")


def pack(name: str, samples: int, flags: str = "") -> Workload:
    return Workload(2, "pack", name, samples, f"pack {name} scratch/packed {flags}")


MAIN = {
    "verify-large": verify(2, "photos", PHOTOS),
    "verify-small": verify(10, "rows", ROWS),
    "verify-gzip": verify(2.5, "rows-gzip", ROWS),
    "verify-deep": Workload(2, "tf", "photos", PHOTOS, "verify photos-shards --deep"),
    "audit": Workload(5, "imagehash", "photos", PHOTOS, "audit photos-shards"),
    "parse": read(5, "tf", "rows", ROWS,
                  f"--batch {ROW_BATCH} --shuffle none --features id:bytes,label:int64,x:float:16", epochs=4),
    "ocr": read(2, "tf torch dali", "captchas", CAPTCHAS,
                f"{SHUFFLED} --charset {ALPHABET} --transform gray,resize=150x50:opencv,transpose,unit"),
    "captcha-chain": read(2, "torch processes", "captchas", CAPTCHAS,
                          f"{SHUFFLED} --charset {ALPHABET} --transform "
                          "gray,threshold=127,median=3,gaussian=3,resize=150x50:opencv,transpose,unit"),
    "handwriting": read(2, "processes", "lines", LINES,
                        f"{SHUFFLED} --charset {ALPHABET}- --transform gray,jitter,"
                        "random-affine=degrees=2:scale=0.9-1.1:shear=10:fill=white,"
                        "resize-width=952:nearest,invert,contrast,unit"),
    "photo-train": read(2, "tf torch opencv dali", "photos", PHOTOS, f"{SHUFFLED} {AUGMENT}"),
    "multi-crop": read(7, "torch", "photos", PHOTOS, f"{SHUFFLED} --transform dino", epochs=1),
    "photo-cached": read(2, "tf opencv", "photos", PHOTOS,
                         f"{SHUFFLED} --cache scratch/cache "
                         "--transform rgb,resize=256x256,random-crop=224,flip,normalize=imagenet", epochs=4),
    "pack-photos": pack("photos", PHOTOS),
    "pack-resize": pack("photos", PHOTOS, "--transform rgb,resize-short=256 --quality 90"),
    "pack-captchas": pack("captchas", CAPTCHAS, "--label-regex ^[^_]+"),
}

IMAGES = {
    **{f"train-{kind}": read(2, "tf torch opencv dali", kind, KINDS[kind][0], f"{SHUFFLED} {AUGMENT}")
       for kind in ("12mp", "thumbnails")},
    **{f"decode-{kind}": read(0, "processes", kind, count,
                              f"{SHUFFLED} --transform {'gray' if kind in GRAY_KINDS else 'rgb'},resize={side}:opencv")
       for kind, (count, side) in KINDS.items()},
}
