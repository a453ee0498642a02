"""Speed, recall and precision of the search for copies: `python -m benchmarks.duplicates`."""

import argparse
import ast
import io
import re
import sysconfig
import tempfile
import time
import zlib
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

import realgain as rg

WORDS_PER_TEXT = 50
# The default similarity of 0.8 is Dice's coefficient. datasketch takes Jaccard's.
SAME_JACCARD = 0.8 / (2 - 0.8)
# A crop of sky or shadow has grey levels that deviate less than this, out of 255.
FAINT = 10


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines), end="\n\n")


def found_clusters(inputs):
    """The rows that `audit` calls copies of each other, exact or near."""
    result = rg.audit(pl.DataFrame({"id": range(len(inputs)), "input": inputs}))
    return [[int(name) for name in ids] for ids in result.duplicates + result.near_duplicates]


# Speed


def zipf_texts(rows, repeats=0):
    """Words as unevenly frequent as in real text. One row in ten is an edited copy."""
    rng = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    vocabulary = pl.Series(
        ["".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(30_000)]
    )
    chances = 1 / np.arange(1, len(vocabulary) + 1)
    words = rng.choice(len(vocabulary), (rows, WORDS_PER_TEXT), p=chances / chances.sum())
    copies = np.arange(9, rows, 10)
    words[copies] = words[copies - 1]
    words[copies, rng.integers(WORDS_PER_TEXT, size=len(copies))] = len(vocabulary) - 1
    words[rows - repeats :] = words[0]
    flat = vocabulary.gather(words.ravel())
    return flat.reshape(words.shape).arr.join(" ").to_list()


def with_datasketch(texts):
    """The same shingles and threshold, through datasketch's bulk interfaces. Not verified."""
    from datasketch import MinHash, MinHashLSH

    def shingles(text):
        words = text.casefold().encode().split()
        return {*words, *map(b" ".join, pairwise([b"", *words, b""]))}

    index, candidates = MinHashLSH(threshold=SAME_JACCARD, num_perm=128), []
    for row, sketch in enumerate(MinHash.generator(map(shingles, texts), num_perm=128)):
        candidates.append(index.query(sketch))
        index.insert(row, sketch, check_duplication=False)
    return candidates


def cpu_seconds(search, texts, tries=3):
    """The least processor time, summed over threads, of a few tries."""
    times = []
    for _ in range(tries):
        start = time.process_time()
        search(texts)
        times.append(time.process_time() - start)
    return min(times)


def speed():
    texts = zipf_texts(100_000)
    ours, theirs = cpu_seconds(found_clusters, texts), cpu_seconds(with_datasketch, texts)
    table(
        ["Texts", "realgain", "datasketch", "Ratio"],
        [["100,000", f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"]],
    )
    rows = []
    for size, repeats in [(10_000, 0), (100_000, 0), (10_000, 5_000), (100_000, 50_000)]:
        small = cpu_seconds(found_clusters, zipf_texts(size, repeats))
        large = cpu_seconds(found_clusters, zipf_texts(10 * size, 10 * repeats), tries=2)
        rows.append(
            [
                f"{size:,}",
                f"{repeats:,}",
                f"{small:.2f} s",
                f"{large:.2f} s",
                f"{large / small:.1f}",
            ]
        )
    table(["Texts", "Repeats of one text", "Time", "Ten times both", "Ratio"], rows)


# Recall and precision


def scored(name, originals, strangers, edits, rng, store=list):
    """Plant one edited copy of half the originals, shuffle, search, and compare with the truth."""
    items = [(item, family, None) for family, item in enumerate(originals + strangers)]
    for family in range(len(originals) // 2):
        edit = list(edits)[family % len(edits)]
        items.append((edits[edit](originals[family]), family, edit))
    inputs, families, kinds = zip(*(items[i] for i in rng.permutation(len(items))), strict=True)
    pairs = {
        (one, other)
        for cluster in found_clusters(store(inputs))
        for one in cluster
        for other in cluster
        if one < other
    }
    right = [(one, other) for one, other in pairs if families[one] == families[other]]
    caught, planted = Counter(kinds[a] or kinds[b] for a, b in right), Counter(kinds)
    recalls = [f"{caught[edit] / planted[edit]:.1%}" for edit in edits]
    sizes = [f"{len(items):,}", f"{len(originals) // 2:,}"]
    return [name, *sizes, *recalls, f"{len(right) / len(pairs):.1%}"]


def library_prose():
    """Paragraphs of the docstrings in Python's standard library: real, repetitive English."""
    library, paragraphs = Path(sysconfig.get_path("stdlib")), set()
    for path in [*library.glob("*.py"), *library.glob("*/*.py")]:
        if path.parent.name in ("test", "site-packages"):
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                paragraphs.update((ast.get_docstring(node) or "").split("\n\n"))
    return sorted({" ".join(text.split()) for text in paragraphs if ">>>" not in text})


def unrelated(texts, fewest, most, rng):
    """The texts of this length, less the library's own copies, which have no known truth."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [text for text in texts if fewest <= len(re.findall(r"\w+", text)) <= most]
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(4, 4)).fit_transform(texts)
    like_earlier = np.tril((vectors @ vectors.T > 0.6).toarray(), -1).any(axis=1)
    return [texts[i] for i in rng.permutation(np.flatnonzero(~like_earlier))]


def as_han(text):
    """Each word as one or two Han characters, without spaces."""

    def characters(word):
        code = zlib.crc32(word[0].lower().encode())
        return chr(0x4E00 + code % 3000) + (chr(0x4E00 + code // 3000 % 3000) * (len(word[0]) > 3))

    return re.sub(r"\w+", characters, text).replace(" ", "")


def text_accuracy():
    rng, paragraphs = np.random.default_rng(0), library_prose()
    sentences = sorted({s for text in paragraphs for s in re.split(r"(?<=\.) (?=[A-Z])", text)})
    vocabulary = sorted({word for text in sentences for word in re.findall(r"[a-z]+", text)})

    def word_changed(text):
        words = list(re.finditer(r"\w+", text))
        word = words[rng.integers(len(words))]
        return text[: word.start()] + vocabulary[rng.integers(len(vocabulary))] + text[word.end() :]

    def punctuated(text):
        return "“" + re.sub(r"[.,;:()]", " ", text).replace(" ", ", ", 2) + "”?"

    def strangers(texts):
        """Half of one text followed by half of another, and a text's words in another order."""
        words = [text.split() for text in texts]
        spliced = [
            one[: len(one) // 2] + other[len(other) // 2 :]
            for one, other in zip(words[::4], words[1::4], strict=False)
        ]
        shuffled = [list(rng.permutation(one)) for one in words[2::4]]
        return [" ".join(text) for text in spliced + shuffled]

    edits = {"A word changed": word_changed, "Case": str.upper, "Punctuation": punctuated}
    short, long = unrelated(sentences, 8, 20, rng), unrelated(paragraphs, 30, 200, rng)
    instruction = max(long, key=len)
    settings = [
        ("Paragraphs, 30 to 200 words", long, str),
        ("Sentences, 8 to 20 words", short, str),
        ("The sentences after one long instruction", short, lambda text: f"{instruction} {text}"),
        ("The sentences in Han characters", short, as_han),
        ("Sentences, 4 to 7 words", unrelated(sentences, 4, 7, rng), str),
    ]
    rows = [
        scored(name, texts, strangers(texts), edits, rng, lambda all_, f=form: [*map(f, all_)])
        for name, texts, form in settings
    ]
    table(["Texts", "Rows", "Planted", *edits, "Precision"], rows)


def image_accuracy():
    from matplotlib.cbook import get_sample_data
    from PIL import Image, ImageEnhance
    from sklearn.datasets import load_digits, load_sample_images

    rng = np.random.default_rng(0)
    portrait = np.asarray(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)))
    photos = [*load_sample_images().images, portrait]

    def crops(side, *, blank=False):
        """Neighbours overlap by half, and are not copies."""
        tiles = [
            Image.fromarray(photo[top : top + side, left : left + side])
            for photo in photos
            for top in range(0, photo.shape[0] - side, side // 2)
            for left in range(0, photo.shape[1] - side, side // 2)
        ]
        return [tile for tile in tiles if (np.std(tile.convert("L")) < FAINT) == blank]

    def resized(image):
        return image.resize([round(image.width * rng.choice([0.5, 0.75, 1.5]))] * 2)

    def recompressed(image):
        image.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(50, 91)))
        return Image.open(file)

    def brightened(image):
        return ImageEnhance.Brightness(image).enhance(rng.uniform(1.1, 1.3))

    edits = {"Resized": resized, "Recompressed": recompressed, "Brightened": brightened}
    digits = [
        Image.fromarray((12 * digit).astype(np.uint8)).resize((64, 64))
        for digit in load_digits().images
    ]
    settings = [
        ("Photo crops, 128 pixels", crops(128)),
        ("Photo crops, 64 pixels", crops(64)),
        ("Photo crops, 32 pixels", crops(32)),
        ("Handwritten digits", digits),
        ("Nearly blank crops, 64 pixels", crops(64, blank=True)),
    ]
    with tempfile.TemporaryDirectory() as folder:

        def saved(images):
            paths = [f"{folder}/{number}.png" for number in range(len(images))]
            for image, path in zip(images, paths, strict=True):
                image.save(path)
            return paths

        rows = [
            scored(name, [images[i] for i in rng.permutation(len(images))], [], edits, rng, saved)
            for name, images in settings
        ]
    table(["Images", "Rows", "Planted", *edits, "Precision"], rows)


PARTS = {"speed": speed, "text": text_accuracy, "images": image_accuracy}


def main(only=None):
    for part in [only] if only else PARTS:
        PARTS[part]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    main(parser.parse_args().only)
