"""A weighted mean of the members' probabilities, as a selector and as a whole classifier."""

from desrun.selection.methods.blend.classifier import BlendClassifier
from desrun.selection.methods.blend.selector import Blend

__all__ = ["Blend", "BlendClassifier"]
