"""Prints the train split of a WebDataset and of a Parquet table, in the order of the labels."""

import json
import sys

import pyarrow.parquet as pq
import webdataset

table = pq.read_table(f"{sys.argv[2]}/train-00000-of-00001.parquet")
rows = [(row, row["image"]["bytes"], row["label"]) for row in table.to_pylist()]
for sample in webdataset.WebDataset(f"{sys.argv[1]}/train-00000-of-00001.tar", shardshuffle=False):
    rows.append((json.loads(sample["json"]), sample["png"], int(sample["cls"])))
for row, image, label in sorted(rows, key=lambda row: row[2]):
    print(row["key"], label, row["tags"], row.get("weight"), row["boxes"], image.hex())
