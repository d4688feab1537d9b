# The thesis's KNORA-E: the members right on most neighbours vote. The literature's is knora_shrink
name: knora_e
_target_: desrun.KNORA
variant: eliminate
k: auto
weighting: null
voting: hard
