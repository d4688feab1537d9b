# Add made-up rows of the rarer classes, between real neighbours
_target_: imblearn.over_sampling.SMOTE
k_neighbors: 5
rows: both  # for selection methods: pool, selection or both
