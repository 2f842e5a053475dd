"""From `--method`, `--set` and the common options to calls of `so.tl`."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

import standout as so
from standout.errors import StandoutError, listing, option, require
from standout.model.registry import METHODS, Method


@dataclass(frozen=True)
class Step:
    """One method's run. A step that the user did not ask for is skipped if the design does not suit it."""

    method: str
    options: dict[str, Any]
    asked_for: bool

    @property
    def key(self) -> str:
        return self.options.get("key_added", self.method)

    @property
    def traits(self) -> Method:
        return METHODS[self.method]


def plan(
    methods: Sequence[str], changes: Sequence[str], common: Mapping[str, Any], *, all_asked_for: bool = False
) -> list[Step]:
    """Each of `common` goes to every method that takes it. `changes` are the texts of `--set`."""
    methods = list(dict.fromkeys(methods))
    accepted = {method: options_of(method) for method in methods}
    options = {
        method: {name: common[name] for name in common if name in accepted[method]} for method in methods
    }
    for name in common.keys() - {"subject"}:
        require(
            any(name in taken for taken in options.values()),
            f"{option(name)} has no effect on {listing(methods)}. "
            "Leave it out, or add a method that takes it.",
        )
    asked_for = set(methods if all_asked_for else methods[:1])
    for change in changes:
        target, equals, text = change.partition("=")
        method, _, name = target.replace("-", "_").partition(".")
        require(equals and name, f"--set takes METHOD.OPTION=VALUE, such as eva.fold=2, not {change!r}.")
        require(method in methods, f"--set {change}: this run's methods are {listing(methods, 12)}.")
        require(name in accepted[method], f"--set {change}: {method} takes {listing(accepted[method], 30)}.")
        options[method][name] = _convert(text, str(accepted[method][name].annotation), target)
        asked_for.add(method)
    steps = [Step(method, options[method], method in asked_for) for method in methods]
    require(len({step.key for step in steps}) == len(steps), "Give each method its own key_added.")
    return steps


def options_of(method: str) -> dict[str, inspect.Parameter]:
    """The method's keyword options."""
    require(method in METHODS, f"There is no method {method!r}. Choose from {', '.join(sorted(METHODS))}.")
    parameters = inspect.signature(getattr(so.tl, method)).parameters
    return {name: entry for name, entry in parameters.items() if entry.kind is entry.KEYWORD_ONLY}


def _convert(text: str, annotation: str, target: str) -> Any:
    if text.lower() == "none" and "None" in annotation:
        return None
    if "Sequence[str]" in annotation:
        return [part.strip() for part in text.split(",") if part.strip()]
    kinds: dict[str, click.ParamType] = {"bool": click.BOOL, "float": click.FLOAT, "int": click.INT}
    for name, kind in kinds.items():
        if name in annotation:
            try:
                return kind.convert(text, None, None)
            except click.BadParameter as error:
                if "str" not in annotation:
                    raise StandoutError(f"--set {target}: {error.message}") from error
    return text
