# @package _global_
# FIRE and plain selectors on classes of unequal size, with and without SMOTE
defaults:
  - override /pool: perceptrons
  - override /protocol: 5x2

scaling: standard

experiment:
  report: {out: imbalanced, pdf: true, measure: [roc_auc, g_mean]}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dermatology,german,glass,ionosphere,spectfheart,wdbc
      method: knora_u,fire_knora_u,knora_shrink,fire_knora_shrink,ola,fire_ola
      resample: none,smote
      method.k: 7
