# @package _global_
# The methods, tuned without the test rows, on the 26 ordinary datasets
experiment:
  view: leaderboard
  also:  # Further sweeps: each replaces some of the parameters below.
    - method: majority,knora_e,knora_u,descola_e,knn_knora_uf_e
      selection_set: crossfit
    - method: knora_u,descola_e
      selection_set: crossfit
      pool: trees

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: >-
        automobile,dermatology,german,glass,heart,ionosphere,letter,magic,movement_libras,
        optdigits,page_blocks,penbased,phoneme,pima,ring,satimage,segment,sonar,spambase,
        spectfheart,texture,twonorm,vehicle,wdbc_keel,wine_keel,yeast
      # descola is descola_e by another name, and the oracle is a bound. The searches of the other
      # two would take longer than all the rest.
      method: glob(*,exclude=[descola,oracle,svm,gradient_boosting])
      seed: 0
