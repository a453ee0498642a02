import sys

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageEnhance
from sklearn.datasets import load_sample_images

from realgain.api.auditing import audit


@pytest.fixture(scope="module")
def crops():
    """Parts of photographs that overlap their neighbours by half, and are not plain sky."""
    tiles = [
        Image.fromarray(photo[top : top + 128, left : left + 128])
        for photo in load_sample_images().images
        for top in range(0, 299, 64)
        for left in range(0, 512, 64)
    ]
    return [tile for tile in tiles if np.std(tile.convert("L")) > 10]


def table(folder, names, file="test.csv", **columns):
    pl.DataFrame({"id": names, "input": names, **columns}).write_csv(folder / file)
    return folder / file


def test_recall_and_precision_on_planted_copies(tmp_path, crops):
    planted = set()
    for number, crop in enumerate(crops):
        crop.save(tmp_path / f"{number}.png")
        copy = [crop.resize((77, 77)), crop, ImageEnhance.Brightness(crop).enhance(1.2)][number % 3]
        copy.save(tmp_path / f"{number}.jpg", quality=60 if copy is crop else 95)
        planted.add(frozenset([f"{number}.png", f"{number}.jpg"]))
    result = audit(table(tmp_path, [name for pair in planted for name in pair]))
    found = set(map(frozenset, result.near_duplicates))
    assert len(found & planted) >= 0.95 * max(len(planted), len(found)) > 50


def test_files_are_compared_by_content_from_their_own_tables_folder(tmp_path, crops):
    (tmp_path / "train").mkdir()
    for name, number in [("a", 0), ("b", 0), ("c", 9), ("train/a", 20), ("train/z", 9)]:
        crops[number].save(tmp_path / f"{name}.png")
    train = table(tmp_path / "train", ["a.png", "z.png"])
    result = audit(table(tmp_path, ["a.png", "b.png", "c.png"]), train=train)
    assert (result.duplicates, result.leaked) == ([["a.png", "b.png"]], ["c.png"])


def test_an_image_under_another_question_is_another_example(tmp_path, crops):
    names = ["a.png", "b.png", "c.jpg", "d.bmp"]
    for name in names:
        crops[0].save(tmp_path / name)
    source = table(tmp_path, names, question=["Who?", "Where?", "Who?", "When?"])
    result = audit(source, input=["input", "question"])
    assert (result.duplicates, result.near_duplicates) == ([], [["a.png", "c.jpg"]])


def test_blank_images_resemble_nothing_and_16_bit_ones_are_seen(tmp_path, crops):
    for colour in ("red", "blue"):
        Image.new("RGB", (50, 50), colour).save(tmp_path / f"{colour}.png")
    grey = crops[9].convert("L")
    grey.save(tmp_path / "scan8.png")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 200).save(tmp_path / "scan16.png")
    result = audit(table(tmp_path, ["red.png", "blue.png", "scan8.png", "scan16.png"]))
    assert [set(ids) for ids in result.near_duplicates] == [{"scan8.png", "scan16.png"}]


def test_unreadable_images_are_named(tmp_path, crops):
    crops[0].save(tmp_path / "good.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:200])
    check = audit(table(tmp_path, ["good.png", "cut.png", "gone.png"])).checks[0]
    assert check.status == "warn"
    assert "cut.png" in check.message
    assert set(check.details["unreadable"]) == {f"{tmp_path}/cut.png", f"{tmp_path}/gone.png"}


def test_images_that_are_all_absent_do_not_pass(tmp_path):
    source = table(tmp_path, ["a.png", "b.png"])
    result = audit(source, train=table(tmp_path, ["c.png"], "train.csv"))
    assert [check.status for check in result.checks] == ["unchecked", "unchecked", "warn"]


def test_without_the_extra_near_copies_are_said_to_be_unchecked(tmp_path, crops, monkeypatch):
    monkeypatch.setitem(sys.modules, "imagehash", None)
    for name in ("a.png", "b.png"):
        crops[0].save(tmp_path / name)
    result = audit(table(tmp_path, ["a.png", "b.png"]))
    assert result.duplicates == [["a.png", "b.png"]]
    assert "Near copies were not checked" in result.checks[0].message
    assert "realgain[images]" in result.checks[0].message
