"""k nearest neighbours by Euclidean distance. There is nothing to fit, so the frozen form is the model."""

from plystack.errors import PlystackError
from plystack.learners.encoding import encode
from plystack.learners.learner import Fitted, Job, Learner
from plystack.model.forms import Neighbours


def _fit(job: Job) -> Fitted:
    count, weights = job.params.get("n_neighbors", 5), job.params.get("weights", "uniform")
    if not isinstance(count, int) or count < 1 or weights not in ("uniform", "distance"):
        raise PlystackError(
            f"knn needs a whole n_neighbors of at least 1, and weights uniform or distance; got {count} and {weights}."
        )
    data = encode(job)
    values = job.rows.targets if data.classes else data.target
    form = Neighbours(data.matrix, values, min(count, len(values)), weights == "distance")
    return data.fitted(form, lambda: form, probabilities=bool(data.classes))


KNN = Learner(_fit, lambda: {"n_neighbors", "weights"}, joint=True)
