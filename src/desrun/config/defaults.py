"""Which of a job's settings differ from their defaults, so that a report can say so."""

from collections.abc import Mapping
from typing import Any

from desrun.config.choices import BUILT_GROUPS, PACKAGED, Choice, read_yaml
from desrun.config.schemas import default_protocol, file_defaults


def flat_settings(key: str, value: Any) -> dict[str, Any]:
    """Dotted keys; a group's own key holds its name. Threads are no part of a result."""
    if key.endswith((".n_jobs", "._defaults_", "._given_")):
        return {}
    if not (isinstance(value, dict) and value):
        return {key: value}
    flat: dict[str, Any] = {}
    for name, item in value.items():
        is_name = name == "name" and "." not in key
        flat.update({key: str(item)} if is_name else flat_settings(f"{key}.{name}", item))
    return flat


def lookup(tree: Mapping[str, Any], reference: Any) -> Any:
    """What the interpolation `${a.b}` refers to in `tree`. Anything else is returned as it is."""
    if not (isinstance(reference, str) and reference.startswith("${")):
        return reference
    found: Any = tree
    for part in reference[2:].removesuffix("}").split("."):
        if not isinstance(found, dict) or part not in found:
            return reference
        found = found[part]
    return found


def file_values(found: Mapping[str, Choice], name: str | None) -> dict[str, Any]:
    """What the choice `name` sets, with what it inherits from others of its group."""
    own = dict(found[name].values) if name is not None and name in found else {}
    parents = [each for each in own.pop("defaults", []) if isinstance(each, str) and each != name]
    return {
        key: value for parent in parents for key, value in file_values(found, parent).items()
    } | own


def changed_keys(config: Mapping[str, Any], files: Mapping[str, dict[str, Any]]) -> tuple[str, ...]:
    """The settings whose values are not those of config.yaml and of the chosen groups' `files`."""
    standard = read_yaml(PACKAGED / "config.yaml") | files["pool"].get("_defaults_", {})
    standard |= files["method"].get("_defaults_", {})
    standard["dataset"] = file_defaults() | files["dataset"]
    changed = [
        key
        for key, value in config.items()
        if key not in files and key in standard and value != lookup(standard, standard[key])
    ]
    for group in BUILT_GROUPS:
        defaults = flat_settings(group, files[group])
        for key, value in flat_settings(group, config[group]).items():
            # A parameter that follows another setting, as ${metric} does, has not been set itself.
            follows = "${dataset." not in str(defaults.get(key))
            default = lookup(config if follows else standard, defaults.get(key))
            if key != group and (key not in defaults or value != default):
                changed.append(key)
    changed += [group for group in ("resample", "features") if "_target_" in config[group]]
    if config["pool"]["name"] != "random_subspace":
        changed.append("pool")
    return tuple(changed)


def from_dataset(
    written: Mapping[str, Any],
    config: Mapping[str, Any],
    changed: tuple[str, ...],
    protocols: Mapping[str, Choice],
) -> tuple[str, ...]:
    """The settings that only follow from the choice of dataset; reports do not name them."""
    dataset = config["dataset"]
    keys = [key for key in ("selection_set", "scaling") if config[key] == dataset[key]]
    for group in ("method", "pool"):
        linked = [
            key
            for key, value in written[group].items()
            if isinstance(value, str) and "${dataset." in value
        ]
        keys += [f"{group}.{key}" for key in linked if f"{group}.{key}" not in changed]
    if config["protocol"] is None or config["protocol"] == default_protocol(dataset, protocols):
        keys.append("protocol")
    return tuple(keys)
