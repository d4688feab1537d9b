import pytest

from tests.cli.commands import desrun  # noqa: F401 (a fixture)


@pytest.fixture(autouse=True)
def packaged_data_only(monkeypatch, tmp_path):
    monkeypatch.delenv("DESRUN_DATA", raising=False)
    monkeypatch.setenv("DESRUN_CACHE", str(tmp_path / "cache"))
