"""What readers see methods and datasets called."""

from collections import Counter
from collections.abc import Iterable, Mapping

from desrun.core.errors import InputError, check_choice
from desrun.report.naming import Variant
from desrun.report.table import Named

_IN_CAPITALS = """
    dcs_mc des_cs des_cv des_mi des_p descola descola_e descola_u descola_uu deslca docs farc_hd
    fh_gbml fire_knora_u frbmcs frbmcs_ga furia furia_mcs gaes gdes klunora_e klunora_u knop
    knora_cu_e knora_cu_u knora_e knora_e_p knora_e_w knora_u knora_u_p knora_u_w lca mcb meta_des
    mla ola rrc sgerd socs svm 2slave des_knn knn_cu_e knn_cu_u knn_descola_cf knn_knora_cf_e
    knn_knora_cf_u knn_knora_uf_e knn_knora_uf_u knora_knn_cf_e knora_knn_cf_u
"""
TITLES = {name: name.upper().replace("_", "-") for name in _IN_CAPITALS.split()} | {
    "1nn": "1-NN",
    "a_posteriori": "A Posteriori",
    "a_priori": "A Priori",
    "autofis": "AutoFIS",
    "balanced_knora_u": "Balanced KNORA-U",
    "blend": "Blend",
    "blend_selector": "Blend selector",
    "c45": "C4.5",
    "c45_bagging": "Bagged C4.5",
    "chi": "Chi",
    "compactfis": "CompactFIS",
    "des_clustering": "DES-Clustering",
    "deskl": "DES-KL",
    "exponential": "DES-Exponential",
    "fire_knora_shrink": "FIRE-KNORA-Shrink",
    "fire_ola": "FIRE-OLA",
    "gradient_boosting": "Gradient boosting",
    "hardness_knora_u": "Hardness KNORA-U",
    "ishibuchi": "Ishibuchi",
    "knn": "k-NN",
    "knora_shrink": "KNORA-Shrink",
    "logarithmic": "DES-Logarithmic",
    "logistic": "Logistic regression",
    "majority": "Majority vote",
    "minimum_difference": "DES-MinDiff",
    "oracle": "Oracle",
    "random_forest": "Random forest",
    "randomfis": "RandomFIS",
    "randomfis_mean": "RandomFIS-Mean",
    "randomfis_vote": "RandomFIS-Vote",
    "rank": "DCS-Rank",
    "single_best": "Single best",
    "stacked": "Stacking",
    "static_selection": "Static selection",
}


def titles(
    variants: Iterable[Variant], datasets: Iterable[str], names: Mapping[str, str]
) -> tuple[dict[str, Named], dict[str, Named]]:
    """Give the methods and the datasets their titles.

    Parameters
    ----------
    variants : iterable of Variant
    datasets : iterable of str
    names : dict
        The user's own titles. A method's goes to all of its variants, which keep their brackets.

    Returns
    -------
    methods, datasets : dict
        Titles by id. No two methods have the same one, nor two datasets.
    """
    families = {variant.name: variant.settings["method"] for variant in variants}
    of_datasets = {name: names.get(name, name) for name in datasets}
    for name in names:
        check_choice("--rename", name, dict.fromkeys([*families, *families.values(), *of_datasets]))
    known = TITLES | dict(names)
    of_methods = {
        name: names.get(name, known.get(family, family) + name.removeprefix(family))
        for name, family in families.items()
    }
    # A user's own method may be called OLA, beside desrun's `ola`.
    uses = Counter(of_methods.values())
    for name, family in families.items():
        if uses[of_methods[name]] > 1 and not names.keys() & {name, family}:
            of_methods[name] = name
    return _named(of_methods), _named(of_datasets)


def _named(by_id: dict[str, str]) -> dict[str, Named]:
    for title, uses in Counter(by_id.values()).items():
        if uses > 1:
            sharing = " and ".join(name for name in by_id if by_id[name] == title)
            raise InputError(f"--rename would call {sharing} {title!r}; give each its own name")
    return {name: Named(title, name) for name, title in by_id.items()}
