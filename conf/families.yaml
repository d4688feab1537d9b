# How `desrun list` groups the methods. Each goes in the first family that matches its name.
Start here (blend for accuracy, compactfis for rules that can be read):
  [blend, compactfis]
Baselines:
  [random_forest, gradient_boosting, logistic, svm, knn, 1nn]
The whole pool, or the same members for every row:
  [majority, single_best, static_selection, stacked, blend_selector, socs, gaes, oracle]
KNORA, which selects members by their hits on a row's neighbours:
  [knora_e, knora_u, knora_shrink, "knora_[eu]_[pw]", "klunora_*", knop]
KNORA fused with k-NN (Vriesmann 2012):
  ["knn_*", "knora_cu_*", "knora_knn_*"]
DESCOLA and DESLCA, which choose among answers by their local precision (Vriesmann 2012):
  ["descola*", deslca]
One member for each row:
  [ola, lca, mla, rank, mcb, a_priori, a_posteriori, dcs_mc]
Several members for each row:
  ["des_*", deskl, meta_des, rrc, exponential, logarithmic, minimum_difference, docs, gdes]
Selectors changed for rare classes or easy rows:
  ["fire_*", "balanced_*", "hardness_*"]
Fuzzy rules (Samudio Legarda 2016):
  [autofis, "randomfis*", chi]
The rule learners and ensembles that the thesis compares with:
  [farc_hd, "furia*", sgerd, fh_gbml, 2slave, ishibuchi, "c45*", "frbmcs*"]
