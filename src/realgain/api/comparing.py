"""Defines `rg.compare`, which tests models against a baseline, and `rg.rank`, which ranks them."""

from typing import Any, Unpack

from realgain import pipeline
from realgain.api.keywords import CompareKeywords, RankKeywords
from realgain.api.signatures import with_options_of
from realgain.options import Options
from realgain.results import Result


@with_options_of("compare")
def compare(*sources: Any, **options: Unpack[CompareKeywords]) -> Result:
    """Test whether each candidate model is really better than the baseline.

    With a table, options such as `label` and `group` name columns, and most columns are found by
    their names. With a dict of arrays, they are arrays. An option that is repeatable on the
    command line takes a list. None leaves an option at its default.

    Args:
        *sources: The models' outputs: files, folders of logs, data frames, a dict of arrays by
            model name, or a fitted scikit-learn search. One source may hold every model.
        metric: A name such as "accuracy", "macro-f1" or "roc-auc", or an `rg.Metric`; or a list.
            By default it follows from the columns.
        min_effect: The smallest difference that matters, in the metric's units: 0.01 is one
            point of accuracy. "10%" is a share of the baseline's value. A dict gives one for
            each metric.
        anchor: A fixed model, such as the last release, against which "not-worse" must hold too:
            a source, an array beside a dict of arrays, or the name of a model in the sources.

    Returns:
        A `Result`. Print it, read its `comparisons` and `checks`, or `save` it as a page.

    Raises:
        InputError: If the input or the options cannot be used. It says what to change.

    Example:
        >>> import realgain as rg
        >>> label = [0, 1] * 50
        >>> old = [0] * 30 + label[30:]
        >>> new = [0] * 6 + label[6:]
        >>> result = rg.compare({"old": old, "new": new}, label=label)
        >>> result.comparisons[0].verdict
        'better'
    """
    return pipeline.compare(sources, Options.with_gate("compare", options), all_pairs=False)


@with_options_of("rank")
def rank(*sources: Any, **options: Unpack[RankKeywords]) -> Result:
    """Rank the models, and test every pair to show which differences in rank are more than luck.

    Args:
        *sources: The models' outputs, as for `compare`.
        tried: How many models you tried in all, shown or not. The more you tried, the
            stronger the evidence must be, since one of them may win by luck.

    Returns:
        A `Result`. Each of its `models` has a `rank`, and could truly hold any place from
        `rank_low` to `rank_high`.

    Example:
        >>> import realgain as rg
        >>> correct = {"a": [1] * 90 + [0] * 10, "b": [1] * 88 + [0] * 12, "c": [1, 0] * 50}
        >>> [(m.name, m.rank_low, m.rank_high) for m in rg.rank(correct).models]
        [('a', 1, 2), ('b', 1, 2), ('c', 3, 3)]
    """
    return pipeline.compare(sources, Options.with_gate("rank", options), all_pairs=True)
