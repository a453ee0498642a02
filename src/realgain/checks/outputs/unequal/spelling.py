"""Detects a model whose texts differ from the references in typography, such as curly quotes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import polars as pl

from realgain.checks.outputs.inspection import Inspection, Outputs
from realgain.checks.outputs.text import rewriting
from realgain.checks.outputs.unequal.step import Step, is_far_more

# How many odd characters of each line are looked up in its reference. Each takes a search.
_MARKS_A_LINE = 3


def other_characters(
    seen: Inspection, run: Outputs, peer: str, texts: list[pl.Series]
) -> Iterator[Step]:
    """Flag `run` if it uses other characters than the references do, such as curly quotes.

    Only punctuation, spacing, symbols and Unicode normalisation count. `texts` holds three series:
    the outputs of `run`, those of another model named `peer`, and the references.
    """
    forms = [form for form in ("NFC", "NFKC") if _is_odd(_unnormalised(texts, form))]
    texts = [(each.str.normalize("NFKC") if forms else each).fill_null("") for each in texts]
    ours, theirs, true = (Counter(chain.from_iterable(map(set, each))) for each in texts)
    marks = [c for c in ours if not c.isalnum() and is_far_more(ours[c], max(theirs[c], true[c]))]
    instead = _counterparts(marks, texts[0], texts[2]) if marks else {}
    if not forms and not instead:
        return

    def alike(lines: pl.Series) -> pl.Series:
        own = lines.str.normalize("NFKC") if forms else lines
        for given in sorted(instead, key=len, reverse=True):
            own = own.str.replace_all(given, instead[given], literal=True)
        return own

    found = ["another Unicode normal form"] * bool(forms)
    found += [f"the character U+{ord(given[0]):04X}" for given in list(instead)[:1]]
    yield Step(
        model=run.model,
        headline=f"{run.name} may write the same text in other characters",
        evidence=f"Outputs of {run.name} have {' and '.join(found)}, unlike the references and "
        f"those of {peer}.",
        reading=rewriting(seen, "with those characters written alike", alike),
        remedy="Normalise the outputs and the references in the same way.",
    )


def _unnormalised(texts: list[pl.Series], form: str) -> list[int]:
    """Count, for each series in `texts`, the strings that Unicode normalisation would change.

    `form` names the normalisation, such as "NFC".
    """
    return [int((each != each.str.normalize(form)).sum()) for each in texts]  # type: ignore[arg-type]


def _is_odd(counts: list[int]) -> bool:
    """Whether the first of `counts` is an outlier: far above all the others, or far below them."""
    own, *others = counts
    return is_far_more(own, max(others)) or is_far_more(min(others), own)


def _counterparts(marks: list[str], own: pl.Series, references: pl.Series) -> dict[str, str]:
    """Return {punctuation in a model's texts (`own`): what the references usually write instead}.

    For example, a curly apostrophe may map to a straight one, or to "" if the references omit it.
    Only the characters in `marks` are looked up.
    """
    # Search the reference for the two characters before the mark and the two after it.
    pattern = re.compile(f"[{re.escape(''.join(marks))}]+")
    found: dict[str, Counter[str | None]] = {}
    for line, reference in zip(own, references, strict=True):
        for match in islice(pattern.finditer(line), _MARKS_A_LINE):
            before, after = line[: match.start()][-2:], line[match.end() :][:2]
            around = rf"{re.escape(before) or '^'}(\W{{0,3}}?){re.escape(after) or '$'}"
            same = re.search(around, reference)
            found.setdefault(match[0], Counter())[same and same[1]] += 1
    instead = {}
    for given, seen in found.items():
        unmatched = seen.pop(None, 0)
        # In a translation, the words around a mark often differ from the reference's.
        if seen and (best := seen.most_common(1)[0])[1] >= max(3, (seen.total() + unmatched) / 4):
            instead[given] = best[0] or ""
    return instead
