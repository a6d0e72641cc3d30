"""Frozen settings. conf/ holds their values and says what each means."""

from dataclasses import dataclass, field
from typing import Any

from plystack.task import Task


@dataclass(frozen=True)
class ReadSettings:
    """What overrules the table reader's own decisions."""

    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class DerivedInput:
    name: str
    formula: str


@dataclass(frozen=True)
class DataSettings:
    path: str | None = None
    generator: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    synthetic: bool = False
    credit: str = ""
    read: ReadSettings = ReadSettings()
    targets: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    task: Task | None = None
    where: tuple[str, ...] = ()
    derived: tuple[DerivedInput, ...] = ()
    log_target: bool = False
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
