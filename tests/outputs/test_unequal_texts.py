"""Texts that only one model saved with more than the answer, or in other characters."""

import unicodedata

import numpy as np
import pytest
from pytest import approx

import realgain as rg

jiwer = pytest.importorskip("jiwer")

RNG = np.random.default_rng(5)
WORDS = ["".join(RNG.choice([*"abcdéfghilmnoprstu"], size)) for size in RNG.integers(3, 8, 500)]
WORDS += [f"{word}'s" for word in WORDS[:60]]


def said(size):
    return " ".join(RNG.choice(WORDS, size))


def heard(line, errors=0.12):
    return " ".join(word if RNG.random() > errors else said(1) for word in line.split())


LABEL = [said(size) for size in RNG.integers(6, 20, 120)]
NEW = list(map(heard, LABEL))


def compare(old, label=LABEL, new=NEW, **options):
    return rg.compare({"old": old, "new": new}, label=label, metric="wer", **options)


def on_equal_terms(old, **options):
    """Return the two scores under the other reading, once it has withheld the verdict."""
    result = compare(old, **options)
    assert result.p_value is None
    check = next(each for each in result.checks if each.code == "outputs")
    return check.details["other_readings"][0]["comparisons"][0]["values"]


@pytest.mark.parametrize(
    "save",
    [
        lambda line: unicodedata.normalize("NFD", line),
        lambda line: line.replace("'", "’"),
        lambda line: line.replace("t", "t\u200b"),
        lambda line: f"{said(10)} {line}",
        lambda line: f"{line} {said(4)}",
        lambda line: f"[00:00.000 --> 00:{len(line) % 30:02}.000] {line}",
        lambda line: f"__en__ {line} __end__",
    ],
)
def test_the_same_answers_saved_otherwise_are_no_worse(save):
    expected = jiwer.wer(LABEL, NEW)
    assert on_equal_terms(list(map(save, NEW))) == approx([expected] * 2, abs=0.001)


def test_references_in_another_normal_form_than_one_model():
    label, new = ([unicodedata.normalize("NFD", line) for line in each] for each in (LABEL, NEW))
    assert on_equal_terms(NEW, label=label, new=new) == approx([jiwer.wer(LABEL, NEW)] * 2)


def test_error_messages_of_several_kinds_with_ids_of_their_own():
    errors = ["Error code: 429 - slow down, req_{}f", "The server timed out after {} ms"]
    old = [line if row % 5 else errors[row % 2].format(row) for row, line in enumerate(NEW)]
    kept = [[line for row, line in enumerate(each) if row % 5] for each in (LABEL, NEW)]
    assert on_equal_terms(old) == approx([jiwer.wer(*kept)] * 2)
    assert compare(old, missing="worst").verdict == "better"


@pytest.mark.parametrize(
    "err",
    [
        lambda line: line.replace("é", "e"),
        lambda line: line.replace("l", "|"),
        lambda line: " ".join(w if RNG.random() > 0.1 else "<unk>" for w in line.split()),
        lambda line: " ".join(w if RNG.random() > 0.3 else f"{w} um" for w in line.split()),
        lambda line: line if RNG.random() > 0.1 else f"{line} {said(12)}",
        lambda line: heard(f"{line} {line}", errors=0.9),
    ],
)
def test_a_models_own_errors_count(err):
    assert compare(list(map(err, NEW)), require="better").passed


@pytest.mark.parametrize("failure", [None, "Error 429"])
def test_a_command_that_is_often_misheard_alike_is_no_error_message(failure):
    label = ["turn on the light", "play some music", "stop", "what time is it"] * 25
    new = [f"{line} {WORDS[row]}" if row % 3 else line for row, line in enumerate(label)]
    if failure:
        old = [failure if row % 7 == 0 else line for row, line in enumerate(new)]
        kept = [[line for row, line in enumerate(each) if row % 7] for each in (label, new)]
        assert on_equal_terms(old, label=label, new=new) == approx([jiwer.wer(*kept)] * 2)
    else:
        old = ["play sum muse sick" if "music" in line else line for line in new]
        assert compare(old, label=label, new=new, require="better").passed


@pytest.mark.parametrize(("end", "is_cut"), [(".", False), ("", True), ("...", True)])
def test_short_outputs_that_finish_their_sentences_were_not_cut_off(end, is_cut):
    label, new = ([f"{line}." for line in each] for each in (LABEL, NEW))
    old = [" ".join(line.split()[:10]) + end if line.count(" ") > 9 else line for line in label]
    assert (compare(old, label=label, new=new).p_value is None) == is_cut
