# A weighted mean of the probabilities of any pool's members
name: blend_selector
_target_: desrun.Blend
