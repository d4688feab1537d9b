# Five periods, each tested on all the rows before it; by dataset.time, or the file's order
folds: 5
ordered: true
