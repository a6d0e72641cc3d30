"""Every learner by name. Each has its defaults and search space in conf/learner/NAME.yaml."""

from importlib import import_module

from plystack.errors import PlystackError, suggestion
from plystack.learners.learner import Learner

# A module is imported on first use, as each brings a library with it.
CATALOG = {
    "xgboost": "xgboost.XGBOOST",
    "lightgbm": "lightgbm.LIGHTGBM",
    "catboost": "catboost.CATBOOST",
    "gradient_boosting": "sklearn_trees.GRADIENT_BOOSTING",
    "hist_gradient_boosting": "sklearn_trees.HIST_GRADIENT_BOOSTING",
    "random_forest": "sklearn_trees.RANDOM_FOREST",
    "extra_trees": "sklearn_trees.EXTRA_TREES",
    "trend_lightgbm": "trend.TREND_LIGHTGBM",
    "trend_extra_trees": "trend.TREND_EXTRA_TREES",
    "gaussian_process": "gaussian_process.GAUSSIAN_PROCESS",
    "svm": "svm.SVM",
    "ridge": "linear.RIDGE",
    "logistic": "linear.LOGISTIC",
    "sgd": "linear.SGD",
    "gaussian_nb": "naive_bayes.GAUSSIAN_NB",
    "multinomial_nb": "naive_bayes.MULTINOMIAL_NB",
    "knn": "neighbours.KNN",
    "mlp": "mlp.MLP",
    "torch_mlp": "torch_mlp.TORCH_MLP",
    "mori_tanaka": "micromechanics.MORI_TANAKA",
    "surrogate": "micromechanics.SURROGATE",
}


def find_learner(name: str) -> Learner:
    if name not in CATALOG:
        raise PlystackError(f'There is no learner "{name}". {suggestion(name, CATALOG)}')
    module, attribute = CATALOG[name].split(".")
    learner: Learner = getattr(import_module(f"plystack.learners.{module}"), attribute)
    return learner
