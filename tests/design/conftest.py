import pytest

from plystack.design import experiments, recipes

QUICK = ("evaluation=holdout", "evaluation.random_split=false")


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """These tables have few inputs, so a fifth of the effort finds the same."""
    for name, effort in {"_BEST": (60, 40), "_OTHER": (30, 12), "_FRONT": (60, 30)}.items():
        monkeypatch.setattr(recipes, name, effort)
    monkeypatch.setattr(experiments, "_EFFORT", (30, 10))


@pytest.fixture(scope="session")
def model_of(train_on):
    return lambda frame, *overrides, **data: train_on(frame, *QUICK, *overrides, **data)[0]


@pytest.fixture(scope="session")
def concrete(model_of, mixes):
    from plystack.settings import DerivedInput

    return model_of(mixes(80), derived=(DerivedInput("W/C", "Water / Cement"),))
