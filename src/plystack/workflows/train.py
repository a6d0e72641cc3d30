"""From settings to a result folder."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from plystack.config.compose import to_yaml
from plystack.datasets.catalog import generate
from plystack.errors import PlystackError
from plystack.project import Project
from plystack.results.folder import ResultFolder
from plystack.results.storage import save_result
from plystack.settings import EngineSettings, Settings
from plystack.tables.audit import audit
from plystack.tables.read import read
from plystack.tables.table import Table
from plystack.training.context import Context
from plystack.training.result import Result
from plystack.training.run import train
from plystack.tuning.cache import Cache
from plystack.workflows.progress import say, watched

_CACHE_BYTES = 2 * 1024**3
_NOT_IN_A_NAME = re.compile(r"[^\w\- ]+")


def model_name(settings: Settings) -> str:
    if settings.name is None:
        stem = Path(settings.data.path or settings.data.generator or "").stem
        return _NOT_IN_A_NAME.sub("-", stem).replace(" ", "-").strip("-")[:100] or "model"
    if _NOT_IN_A_NAME.search(settings.name) or not re.fullmatch(r"\w(.{0,98}\S)?", settings.name):
        raise PlystackError(
            f'"{settings.name}" cannot name a model. Use up to 100 letters, digits, inner spaces, "-" and "_".'
        )
    return settings.name


def source_table(settings: Settings, project: Project) -> Table:
    """The user's file where there is one, else the generator's table."""
    data = settings.data
    if data.path is not None:
        return read(data.path, data.read, wanted=data.targets)
    if data.generator is None:
        raise PlystackError("There is no table to train on. Name a file, or a study such as study=epoxy.")
    frame = generate(data.generator, data.options, project.scratch("cells"), settings.engine.workers)
    return Table.of(frame, data.generator)


def train_into(folder: ResultFolder, table: Table, settings: Settings, project: Project) -> Result:
    """Audits, trains and assesses. The report and the tracking store are later steps."""
    name = model_name(settings)
    if not settings.data.targets:
        raise PlystackError("Name the column to predict with --target. `plystack inspect` lists the columns.")
    source_md5 = _md5(settings.data.path) if settings.data.path else ""
    dataset = audit(table, settings.data, settings.evaluation.find_groups)
    for line in (*table.decisions, *(finding.message for finding in dataset.findings)):
        say(line)
    cache = Cache.at(project.scratch("fits"))
    cache.trim(_CACHE_BYTES)
    with watched(Context(settings.engine.workers, cache)) as context:
        # Neither the engine nor the file's place changes a result, so a result does not hold them.
        file_name = settings.data.path and Path(settings.data.path).name
        recipe = replace(settings, name=name, engine=EngineSettings(), data=replace(settings.data, path=file_name))
        predictor, result = train(name, dataset, recipe, context)
    source = file_name or settings.data.generator or ""
    result = replace(result, source=source, source_md5=source_md5, reading=tuple(table.decisions))
    save_result(folder, predictor, result, to_yaml(recipe))
    return result


def _md5(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
