# The literature's KNORA-E among the members that tell the neighbours' classes apart
name: fire_knora_shrink
_target_: desrun.FIRE
k: auto
selector:
  _target_: desrun.KNORA
  variant: shrink
