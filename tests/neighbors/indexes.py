from importlib import import_module

import pytest


@pytest.fixture(params=["scan", "tree"])
def each_index(request, monkeypatch):
    """Run a test with each kind of search, whichever would be quicker."""
    module = import_module("desrun.neighbors.search")
    for name in ("_tree_may_pay", "_tree_is_faster"):
        monkeypatch.setattr(module, name, lambda *_: request.param == "tree")
