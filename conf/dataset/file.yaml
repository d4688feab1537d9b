# Your own file: dataset.path=my.csv
defaults:
  - _base

name: null  # the file's name
protocol: null  # predefined if the data comes split, else 10fold
path: null  # a file; a folder or a pattern is a sweep over its files
openml: null  # an OpenML id, in place of a path
test_path: null
# Columns, by name or by number from 1.
target: null
drop: null
groups: null
weights: null  # how much each row counts, in training and in scores
time: null  # numbers or dates, for protocol=time
categorical: null  # used as categories, even if they hold numbers or look like identifiers
numeric: null  # used as numbers, even if they look like identifiers
# Related rows share a fold, unless these are false.
group_copies: true
group_ids: true
# The rest is detected unless it is set.
format: null
encoding: null
delimiter: null
decimal: null
thousands: null
header: null  # true, false, or the number of header rows
skip_rows: null  # lines above the table
missing: null  # further words that mean a missing value
time_format: null  # such as %d/%m/%Y
sheet: null  # of a workbook
member: null  # of a zip archive
