# @package _global_
# The protocol of Cruz, Sabourin and Cavalcanti's 2018 survey: twelve selectors on 100 perceptrons
defaults:
  - override /pool: perceptrons
  - override /protocol: holdout

# Half of the rows train the pool, a quarter judge it, and a quarter test.
protocol:
  test_fraction: 0.25
  repeats: 20
selection_set: half
selection_fraction: 0.3333333333333333
scaling: standard

experiment:
  report: {out: cruz2018, pdf: true}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: german,heart,ionosphere,liver,sonar,vehicle,wdbc,wine
      method: ola,lca,mla,rank,mcb,a_priori,a_posteriori,knora_shrink,knora_u,des_p,knop,meta_des,majority
      method.k: 7
