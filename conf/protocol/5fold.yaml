# Stratified 5-fold cross-validation
folds: 5
