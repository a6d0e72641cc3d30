"""A generator's options, from `data.options` to a checked dataclass."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from plystack.errors import PlystackError, suggestion

Options = TypeVar("Options")


def parsed(kind: type[Options], given: Mapping[str, Any], generator: str) -> Options:
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for key in given:
        if key not in known:
            hint = suggestion(str(key), known) or "It takes none."
            raise PlystackError(f'The generator "{generator}" has no option "{key}". {hint}')
    try:
        return TypeAdapter(kind).validate_python(dict(given))
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise PlystackError(f'The generator "{generator}": {problem["ctx"]["error"]}') from None
        name = str(problem["loc"][0])
        raise PlystackError(
            f'The generator "{generator}": data.options.{name} is {given[name]!r}. {problem["msg"]}.'
        ) from None


def require_at_least(options: object, **least: float) -> None:
    for name, bound in least.items():
        value = getattr(options, name)
        if not value >= bound:
            raise PlystackError(f"data.options.{name} must be at least {bound:g}; got {value:g}.")
