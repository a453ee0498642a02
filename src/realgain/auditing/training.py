"""The training data, read as the test set's inputs and groups are."""

from realgain.errors import InputError
from realgain.options import InputOptions, Options, several
from realgain.pairing import examples_of
from realgain.pairing.paired import Examples
from realgain.phrases import count, quoted


def read_training(examples: Examples, options: Options) -> Examples:
    named = InputOptions(group=None if examples.group is None else examples.group.name)
    given = options.get("input")
    if hasattr(given, "shape"):
        named["input"] = given
    elif given is None or isinstance(given, dict) or len(several(given)) == len(examples.inputs):
        named["input"] = [column.name for column in examples.inputs]
    training, _ = examples_of(options["train"], named, training=True)
    if examples.inputs and len(training.inputs) not in (0, len(examples.inputs)):
        raise InputError(
            f"--train has {count(len(training.inputs), 'input column')}, but the test set has "
            f"{len(examples.inputs):,}: {quoted(column.name for column in examples.inputs)}. "
            "Give the training inputs in the same form."
        )
    return training
