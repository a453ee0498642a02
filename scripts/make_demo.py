"""Train four classifiers on scikit-learn's digits, and save their predictions as the demo."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

MODELS = {
    "logistic": LogisticRegression(max_iter=1000),
    "svm": SVC(),
    "forest": RandomForestClassifier(random_state=0),
    "neighbours": KNeighborsClassifier(),
}

images, digits = load_digits(return_X_y=True)
train, test = train_test_split(
    np.arange(len(digits)), train_size=0.3, stratify=digits, random_state=0
)
test.sort()
for name, model in MODELS.items():
    predictions = model.fit(images[train] / 16, digits[train]).predict(images[test] / 16)
    table = pl.DataFrame({"id": test, "label": digits[test], "prediction": predictions})
    table.write_csv(Path(__file__).parents[1] / "src" / "realgain" / "demo" / f"{name}.csv")
