"""Line up the models' rows on one list of examples, and validate them."""

from realgain.pairing.assembly import pair
from realgain.pairing.single import examples_of

__all__ = ["examples_of", "pair"]
