"""Batches of labelled images as NumPy arrays, made by the tfshard command in memory that both processes share."""

from ._dataset import Dataset
from ._error import Error
from ._loader import Batch, Loader
from ._packing import Writer, pack, verify

__all__ = ["Batch", "Dataset", "Error", "Loader", "Writer", "pack", "verify"]
