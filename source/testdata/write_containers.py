"""Writes the files 0 to 399 of one folder into containers in another, each with its own library."""

import sys
from pathlib import Path

import lmdb
import pyarrow as pa
import pyarrow.parquet as pq
import webdataset

files: list[bytes] = [Path(sys.argv[1], str(i)).read_bytes() for i in range(400)]
out: str = sys.argv[2]
table = pa.table({"image": [{"bytes": file, "path": None} for file in files], "text": [f"w{i}" for i in range(400)]})
for codec, version in [("snappy", "1.0"), ("zstd", "2.0"), ("gzip", "1.0"), ("none", "2.0")]:
    pq.write_table(table, f"{out}/{codec}.parquet", compression=codec, data_page_version=version, row_group_size=150)
with lmdb.open(f"{out}/lmdb").begin(write=True) as database, webdataset.TarWriter(f"{out}/a.tar") as tar:
    database.put(b"num-samples", b"400")
    for i, file in enumerate(files):
        database.put(b"image-%09d" % (i + 1), file)
        database.put(b"label-%09d" % (i + 1), b"w%d" % i)
        tar.write({"__key__": f"{i:03}", "jpg": file, "json": {"text": f"w{i}"}})
