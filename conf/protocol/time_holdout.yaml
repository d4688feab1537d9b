# The latest 30% of the rows for testing
test_fraction: 0.3
ordered: true
