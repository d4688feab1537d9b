"""What every other package builds on: errors, arrays, threads, files and the estimator contract."""
