"""Datasets: the catalogue, readers for users' files, and encoding."""

from desrun.data.catalogue import load_dataset
from desrun.data.dataset import Dataset, Split
from desrun.data.download import DatasetUnavailable
from desrun.data.encoder import Encoder
from desrun.data.openml import load_openml
from desrun.data.reading.files import read_dataset, read_features
from desrun.data.reading.folders import FoundDataset, find_datasets, is_collection
from desrun.data.reading.options import COLUMN_OPTIONS, READING_OPTIONS
from desrun.data.schema import Schema

__all__ = [
    "COLUMN_OPTIONS",
    "READING_OPTIONS",
    "Dataset",
    "DatasetUnavailable",
    "Encoder",
    "FoundDataset",
    "Schema",
    "Split",
    "find_datasets",
    "is_collection",
    "load_dataset",
    "load_openml",
    "read_dataset",
    "read_features",
]
