"""Lists of names that say where a row came from, such as which person, or train or test set."""

from realgain.vocabulary.matching import Names

PERSON_OR_TOPIC = Names(whole="subject")
"""Names that may mean a person in a study, or a topic in a benchmark."""

UNIT_IN_ID = Names(whole="p pt pat s sub subject spk u vid q")
"""Short for a `UNIT` before its number in an id, as in `P003_12` or `sub-01_run-2`."""

TRAINING_FLAG = Names(
    whole="(is|in|for|(used|seen)_(in|for))_?train(ing)?(_?(set|data|split))? "
    "train(ing)?_(flag|mask)"
)
"""Names of a 0 or 1 that surely marks the training rows."""

MAYBE_SPLIT_FLAG = Names(
    whole="train(ing)? ((is|in)_?)?(test|valid|val|validation|h[eo]ld_?out)(_(set|flag|mask))?"
)
"""Names of a 0 or 1 that marks a split, or else a fact such as a journey by train."""

HELD_OUT = Names(part="test val h[eo]ld")
"""Of those flags, the ones in which 0 marks the training rows."""
