# Leave out random rows of the commoner classes
_target_: imblearn.under_sampling.RandomUnderSampler
rows: both  # for selection methods: pool, selection or both
