# Eight strong members of unlike kinds: trees, boosting, linear and kernel models
name: portfolio
_target_: desrun.Portfolio
members: null  # or a list, such as [random_forest,boosting,logistic]
extra_members: null  # a list of your own classifiers, each with a _target_
_defaults_:
  selection_set: crossfit
