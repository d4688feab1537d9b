# Repeat random rows of the rarer classes
_target_: imblearn.over_sampling.RandomOverSampler
rows: both  # for selection methods: pool, selection or both
