"""scikit-learn's forests and gradient boosting."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import treelite
from sklearn import ensemble

from plystack.learners.encoding import Encoded, encode
from plystack.learners.freezing import from_treelite
from plystack.learners.learner import Fitted, Job, Learner
from plystack.learners.sklearn_base import Estimators
from plystack.model.trees import Trees

_RANDOM_FOREST = Estimators(ensemble.RandomForestRegressor, ensemble.RandomForestClassifier)
_EXTRA_TREES = Estimators(ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier)
_BOOSTING = Estimators(ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier)
_HISTOGRAM = Estimators(ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)


def _fit_forest(estimators: Estimators, job: Job) -> Fitted:
    data = encode(job)
    model = estimators.fit(job, data.matrix, data.flat_target)
    predict = model.predict_proba if data.classes else model.predict
    return data.fitted(predict, partial(_frozen, model, data), probabilities=bool(data.classes))


def _fit_boosting(job: Job) -> Fitted:
    data = encode(job)
    return _boosted(_BOOSTING, job, data)


def _fit_histogram(job: Job) -> Fitted:
    data = encode(job, keep_gaps=True)
    # The library's 20 rows a leaf predict a constant on a small table; its early stopping would split groups.
    leaf_rows = min(20, max(2, len(data.matrix) // 30))
    directions = data.directions if data.directions.any() else None
    return _boosted(_HISTOGRAM, job, data, min_samples_leaf=leaf_rows, early_stopping=False, monotonic_cst=directions)


def _boosted(estimators: Estimators, job: Job, data: Encoded, **defaults: Any) -> Fitted:
    model = estimators.fit(job, data.matrix.astype(np.float32), data.flat_target, **defaults)
    margins = model.decision_function if data.classes else model.predict
    stages = model.staged_decision_function if data.classes else model.staged_predict

    def staged(features: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        return [values for count, values in enumerate(stages(features.astype(np.float32)), 1) if count in counts]

    return data.fitted(lambda features: margins(features.astype(np.float32)), partial(_frozen, model, data), staged)


def _frozen(model: Any, data: Encoded) -> Trees:
    return from_treelite(treelite.sklearn.import_model(model), data.classes)


RANDOM_FOREST, EXTRA_TREES = (
    Learner(partial(_fit_forest, estimators), estimators.parameters, averaged_by="n_estimators", joint=True)
    for estimators in (_RANDOM_FOREST, _EXTRA_TREES)
)
GRADIENT_BOOSTING = Learner(_fit_boosting, _BOOSTING.parameters, staged_by="n_estimators")
HIST_GRADIENT_BOOSTING = Learner(_fit_histogram, _HISTOGRAM.parameters, staged_by="max_iter", monotone=True)
