"""Every public name explains itself where Python users look."""

import inspect
import re
from functools import cached_property

import desrun
import desrun.data
import desrun.report
import desrun.store

MODULES = (desrun, desrun.data, desrun.report, desrun.store)
# They are for subclassing, and docs/extending.md has the example.
BASES = {"Selector", "ClassifierSelector", "EnsembleSelector"}


def omissions(public):
    text = public.__doc__ or ""
    if not text:
        yield "a docstring"
    entries = re.findall(r"^ *([\w*, ]+?)(?: :.*)?$", text, re.M)
    described = {name.strip(" *") for entry in entries for name in entry.split(",")}
    if inspect.isfunction(public) or inspect.isfunction(public.__init__):
        yield from inspect.signature(public).parameters.keys() - described
    if hasattr(public, "get_params") and public.__name__ not in BASES and ">>>" not in text:
        yield "an example"
    if hasattr(public, "fit") and hasattr(public, "predict") and "Attributes" not in described:
        yield "its fitted attributes"
    for name, member in vars(public).items():
        is_code = inspect.isroutine(member) or isinstance(member, property | cached_property)
        if is_code and not name.startswith("_") and not inspect.getdoc(getattr(public, name)):
            yield f"the docstring of {name}"


def test_every_public_name_has_a_whole_docstring():
    found = {name: getattr(module, name) for module in MODULES for name in module.__all__}
    lacking = {name: list(omissions(each)) for name, each in found.items() if callable(each)}
    assert {name: missing for name, missing in lacking.items() if missing} == {}


def test_a_star_import_gives_every_public_name():
    names = {}
    exec("from desrun import *", names)
    assert {"evaluate", "DynamicEnsemble", "PoolGenerator", *desrun.__all__} <= names.keys()
