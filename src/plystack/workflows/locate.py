"""Finds the model that a user names."""

from dataclasses import dataclass
from pathlib import Path

from plystack.model.bundle import load_bundle
from plystack.model.predictor import Predictor
from plystack.results.folder import ResultFolder


@dataclass(frozen=True)
class Located:
    bundle: Path
    name: str
    version: int | None = None  # None for a result folder
    alias: str | None = None  # where the version came through an alias, which may move
    note: str = ""  # to tell the user, such as that no version has been promoted yet

    def predictor(self) -> Predictor:
        return load_bundle(self.bundle)


def locate(model: str) -> Located:
    folder = ResultFolder.existing(Path(model))
    return Located(folder.model, folder.path.resolve().name)
