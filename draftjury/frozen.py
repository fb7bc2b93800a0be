"""The base of every value that is read from a user's file or written to the store."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from draftjury.errors import InputError

_NOTEBOOK = "draftjury.views.notebook"
Json = dict[str, Any]


class Frozen(BaseModel):
    # Deferred building keeps start-up short: a command pays only for the models that it uses.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any], source: str) -> Model:
    """Check what a user wrote. `source` names the file, and the line where it is known."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A list whose only item is faulty is also reported as too short, which would mislead.
        found = [each for each in error.errors() if each["type"] != "too_short"] or error.errors()
        problems = [_explain(problem, model) for problem in found]
        raise InputError("\n".join(f"{source}: {problem}" for problem in problems)) from None


def _explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    path = problem["loc"]
    place = "".join(f" #{step + 1}" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")
    if problem["type"] == "extra_forbidden":
        known = ", ".join(_keys_at(model, path[:-1]))
        return f'unknown key "{place}". Remove it or correct its spelling; the keys there are: {known}.'
    if problem["type"] == "missing":
        return f'"{place}" is missing. Add it.'
    if problem["type"] in ("float_type", "int_type") and isinstance(problem["input"], str):
        return f'"{place}" must be a number. Write it in digits, without quotation marks.'
    # The value is not repeated: a key pasted into the wrong setting must not reach a log.
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f'"{place}": {message}.' if place else f"{message}."


def _keys_at(model: type[BaseModel], path: tuple[int | str, ...]) -> list[str]:
    schema = model.model_json_schema()

    def resolve(node: Json) -> Json:
        node = node.get("anyOf", [node])[0]
        return schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node  # type: ignore[no-any-return]

    node = resolve(schema)
    for step in path:
        child = node.get("properties", {}).get(step) or node.get("items") or node.get("additionalProperties")
        node = resolve(child or {})
    return list(node.get("properties", {}))


class Displayed(Frozen):
    """A result that a notebook shows as its tables. `views` imports every result, so it is found by name."""

    def __repr__(self) -> str:
        return str(import_module(_NOTEBOOK).summary(self))

    def _repr_html_(self) -> str:
        return str(import_module(_NOTEBOOK).html(self))

    def to_frame(self, library: Literal["pandas", "polars", "pyarrow"] = "pandas") -> Any:
        """Its main table: a board's rows, a scorecard's metrics, or the checks."""
        return import_module(_NOTEBOOK).frame(self, library)
