# 100 bagged perceptrons, calibrated to give probabilities
name: perceptrons
_target_: desrun.Bagging
n_members: 100
fraction: 1.0
base:
  _target_: desrun.pools.CalibratedPerceptron
  max_iter: 100
  cv: 5
