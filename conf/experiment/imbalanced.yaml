# @package _global_
# FIRE and plain selectors on data with a rare class, with and without SMOTE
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
      dataset: german,glass,ionosphere,page_blocks,spectfheart,yeast
      method: knora_u,fire_knora_u,knora_shrink,fire_knora_shrink,ola,fire_ola
      resample: none,smote
      method.k: 7
