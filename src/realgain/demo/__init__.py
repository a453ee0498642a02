"""Real predictions of four classifiers of handwritten digits, from scripts/make_demo.py.

The labels are from Alpaydin and Kaynak's Optical Recognition of Handwritten Digits (CC BY 4.0).
"""

from pathlib import Path

from realgain.errors import InputError

_FOLDER = Path(__file__).parent

SOURCES = [str(_FOLDER / "logistic.csv"), str(_FOLDER / "svm.csv")]
MIN_EFFECT = "0.005"
INTRODUCTION = (
    "Two classifiers of handwritten digits, on examples that neither was trained on.\n"
    "Their files are what realgain demo --save FOLDER writes.\n\n"
    f"$ realgain compare logistic.csv svm.csv --min-effect {MIN_EFFECT}"
)


def save(folder: Path) -> None:
    copies = {folder / file.name: file.read_bytes() for file in _FOLDER.glob("*.csv")}
    try:
        for copy, contents in copies.items():
            if copy.exists() and copy.read_bytes() != contents:
                raise InputError(f"{copy} is there already. Save the demo in another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for copy, contents in copies.items():
            copy.write_bytes(contents)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
