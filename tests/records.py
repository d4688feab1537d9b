"""Comparing what a release's stored files give today with what they gave in that release."""

import gzip
import json

import pytest


def recorded_in(folder):
    return json.loads(gzip.decompress((folder / "recorded.json.gz").read_bytes()))


def assert_holds(found, recorded, where, tolerance=1e-7):
    """Everything that was recorded is still there."""
    if isinstance(recorded, dict):
        for key, item in recorded.items():
            assert key in found, f"{where} has lost {key}"
            assert_holds(found[key], item, f"{where}.{key}", tolerance)
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), where
        for now, then in zip(found, recorded, strict=True):
            assert_holds(now, then, where, tolerance)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, abs=tolerance, nan_ok=True), where
    else:
        assert found == recorded, where
