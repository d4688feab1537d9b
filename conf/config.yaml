defaults:
  - _self_
  - dataset: letter
  - method: descola
  - pool: random_subspace
  - protocol: null  # the dataset's own
  - resample: none
  - features: none
  - experiment: null
  # desrun does its own printing.
  - override hydra/output: null
  - override hydra/help: null
  - override hydra/hydra_help: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: 0
scaling: ${dataset.scaling}  # train, standard, thesis (ranges of all rows, test rows included) or none

# For selection methods.
selection_set: ${dataset.selection_set}  # half, train or crossfit
selection_fraction: 0.5  # under half, the share of the training rows that judge the pool
metric: euclidean  # or canberra, cosine, pearson, mahalanobis
neighbourhood: nearest  # or limited

# What to aim for.
scoring: accuracy  # the measure by which settings are tuned
positive: null  # of two classes; the rarer by default
decision: null  # tuned: move the threshold to suit the measure
costs: null  # {sick: 5} makes missing that class cost 5, and any other mistake 1
calibration: null  # sigmoid or isotonic

# Choosing parameters inside each fold.
search: null  # as in search.method.k=[3,5,7]
search_trials: null  # draw this many settings at random; by default, try all
search_folds: 3

# For learning curves and studies of noise. Test rows are never changed.
train_fraction: 1.0
label_noise: 0.0

# These never change results.
results_dir: results
data_dir: null  # DESRUN_DATA
n_jobs: -1  # every core
force: false  # recompute finished folds

hydra:
  output_subdir: null
  job:
    name: desrun
    chdir: false
  run:
    dir: ${results_dir}
  sweep:
    dir: ${results_dir}/.launcher  # a cluster's logs
    subdir: ""
