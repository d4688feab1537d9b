# A SLURM array. Needs `pip install ".[slurm]"` and a shared file system.
defaults:
  - submitit_slurm

name: desrun
partition: null
account: null
cpus_per_task: 4
mem_gb: 8
timeout_min: 120
array_parallelism: 64
max_num_timeout: 3  # A job that runs out of time is queued again, and resumes at its next fold.
