# OLA among the members that tell the neighbours' classes apart
name: fire_ola
_target_: desrun.FIRE
k: auto
selector:
  _target_: desrun.OLA
