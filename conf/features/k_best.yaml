# The k columns that best tell the classes apart, one at a time (ANOVA F)
_target_: sklearn.feature_selection.SelectKBest
k: 10
