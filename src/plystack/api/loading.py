"""`plystack.load`."""

from os import PathLike

from plystack.api.model import Model
from plystack.workflows.locate import locate


def load(model: str | PathLike[str]) -> Model:
    """A result folder, `NAME` (its champion, or before any promotion its newest), `NAME@ALIAS` or `NAME/VERSION`."""
    found = locate(str(model))
    return Model.of(found.predictor(), found.name, found.version)
