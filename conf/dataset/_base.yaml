# What a dataset uses unless its own file says otherwise
protocol: 10fold
selection_set: half
scaling: train
subspace_size: null  # half of the features, rounded up
subspace_members: 10
cfs_above: null  # with more columns than this, features=cfs is the default
