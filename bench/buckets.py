"""Times photo training from a bucket with latency, beside the same run from the local disk."""

import os
import time

from bucket_server import BucketServer
from common import PHOTOS
from inputs import Inputs
from markdown_table import print_head, print_row
from pairs import compare
from workloads import TRAIN, WORKLOADS

LATENCY = 0.05
# Each row's shards and flags, and the share of the local rate that it must keep.
ROWS = {
    "`photo-train`": ("photos-shards", "", 0.9),
    "`photo-packed`": ("scratch/photos-packed", "", 0.9),
    "`photo-packed`, global shuffle": ("scratch/photos-packed", "--shuffle global", 0.8),
}
# The workloads' own two epochs take little over a second, so they mostly show the round trips before the first batch.
SHORT, LONG = 2, 12


def report(inputs: Inputs, passes: int) -> bool:
    """Returns whether the long runs kept their shares. The server runs on the same cores, and its time counts."""
    inputs.prepare(WORKLOADS["photo-packed"])
    server = BucketServer(inputs.folder, LATENCY)
    settings = {
        "AWS_ENDPOINT_URL_S3": server.url, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "any", "AWS_SECRET_ACCESS_KEY": "any",
        "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    print_head("Workload", "Epochs", "Local", "Bucket", "Share", "Target", "Requests",
               "Processor seconds: local", "bucket", "server")
    met = True
    for title, (shards, flags, target) in ROWS.items():
        for epochs in SHORT, LONG:
            words = f"{shards} --epochs {epochs} {TRAIN} {flags}"
            server.requests, began = 0, time.process_time()
            local, remote = compare(inputs, passes, f"read {words}", f"read s3://bench/{words}", **settings)
            serving, requests = (time.process_time() - began) / (passes + 1), server.requests / (passes + 1)
            share = local.seconds / remote.seconds
            met &= epochs == SHORT or share >= target
            print_row(title, str(epochs), *(f"{epochs * PHOTOS / cost.seconds:,.0f}" for cost in (local, remote)),
                      f"{share:.0%}", f"{target:.0%}" if epochs == LONG else "", f"{requests:,.0f}",
                      f"{local.processor_seconds:.2f}", f"{remote.processor_seconds:.2f}", f"{serving:.2f}")
    return met
