"""Regression against classification."""

from typing import Literal, TypeAlias

Task: TypeAlias = Literal["regression", "classification"]
