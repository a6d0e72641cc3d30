"""What a training run found. Result folders store these classes, so their names and fields are a format."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from plystack.settings import Settings
from plystack.tables.dataset import Dataset
from plystack.tuning.candidate import TrialRecord
from plystack.tuning.space import Params
from plystack.validation.metrics import Scores

BASELINE = "baseline"  # the training mean, or the training class shares


@dataclass(frozen=True)
class MemberRecord:
    """One member of the final model, for one target or for all that it fits at once."""

    name: str
    learner: str
    role: Literal["member", "meta", "beside"]
    targets: tuple[str, ...]
    params: Params
    inner_loss: float = np.inf  # log loss, or squared error over the target's variance
    weight: float | None = None  # in the blend
    kept_defaults: bool = True
    history: tuple[TrialRecord, ...] = ()
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    failure: str = ""  # why it was left out


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that their model never saw.

    Matrices have a column for each of `Predictor.outputs`, on the scored scale: log10 under a log target.
    """

    rows: np.ndarray  # positions in the data set, rising
    folds: np.ndarray
    truth: np.ndarray  # NaN where not measured; classes one-hot
    predicted: np.ndarray
    lower: np.ndarray  # at 90%; NaN for classes, and where the sample supports no interval
    upper: np.ndarray
    in_domain: np.ndarray
    members: dict[str, np.ndarray]  # and BASELINE


@dataclass(frozen=True)
class Assessment:
    description: str
    held_out: HeldOut
    scores: Scores
    member_scores: dict[str, Scores]  # and BASELINE's
    training_scores: Scores  # on the first fold's own training rows
    member_training_scores: dict[str, Scores]
    augmented: bool = False  # its rows are the augmented table's, not the data set's


@dataclass(frozen=True)
class CurvePoint:
    rows: int
    scores: Scores


@dataclass(frozen=True)
class Result:
    name: str
    settings: Settings
    dataset: Dataset
    members: tuple[MemberRecord, ...]
    assessment: Assessment  # the score that should hold on a new material
    random_split: Assessment | None  # the score that papers print
    unconstrained: Scores | None = None  # the score without the monotone constraints
    learning_curve: tuple[CurvePoint, ...] = ()
    cut_short: bool = False  # by the time limit
    versions: dict[str, str] = field(default_factory=dict)
    source: str = ""  # the table's file name, or its generator
    source_md5: str = ""  # of that file, as DVC hashes it
    reading: tuple[str, ...] = ()  # what the reader decided
