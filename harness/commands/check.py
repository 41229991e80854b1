"""The checks."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from harness.api.errors import HarnessError, UsageError, explain, unknown
from harness.api.hooks import KINDS
from harness.api.systems import TrainableSystem, configured
from harness.commands.subjects import SUBJECTS
from harness.engine.context import Context, Environment, Usage
from harness.engine.contracts import guarded
from harness.engine.memo import Memo
from harness.engine.registry import Registration, Registry
from harness.engine.selection import Settings

_BUILDS = {"similarity": "scorer", "compression": "compressor", "structure": "structure_predictor"}


@dataclass(frozen=True)
class Check:
    kind: str
    name: str
    check: str
    fault: str | None
    """None if it passed."""


def check_plugin(name: str | Path, *, settings: Settings | None = None, device: str = "auto") -> list[Check]:
    """Try a system or component, or all of those in a package or plugin file, against the contract."""
    registry, settings = Registry(), settings or {}
    if str(name).endswith(".py"):
        found = registry.add_file(Path(name).expanduser())
    else:
        every = [each for kind in KINDS for each in registry.of_kind(kind)]
        found = [each for each in every if name in (each.name, each.plugin.package)]
        if not found:
            raise unknown(
                "plugin", str(name), {n for each in every for n in (each.name, each.plugin.package)}
            )
    found = [each for each in found if each.kind in SUBJECTS or getattr(each.value, "kind", "") in _BUILDS]
    if not found:
        raise UsageError(f"{name} has no system or component to check.")
    if stray := settings.keys() - {each.name for each in found if each.kind == "system"}:
        raise UsageError(f"There are settings for '{min(stray)}', which is no system of {name}.")
    environment, checks = Environment.create(registry, None, device, "fp32"), list[Check]()
    for each in found:
        if each.kind != "system" and (
            any((other.kind, other.name) == ("system", each.name) for other in found)
            and each.name in settings
        ):
            # The system of that name tries it, with the settings that it cannot be given alone.
            continue
        checks += _Trial(each, settings.get(each.name, {}), environment).run()
    return checks


def assert_plugin(name: str | Path, *, settings: Settings | None = None, device: str = "auto") -> None:
    """For a plugin's own tests: raise `AssertionError` unless `check_plugin` finds no fault."""
    __tracebackhide__ = True
    if failed := [each for each in check_plugin(name, settings=settings, device=device) if each.fault]:
        raise AssertionError(
            "\n".join(f"{each.kind} {each.name}, {each.check}: {each.fault}" for each in failed)
        )


class _Trial:
    def __init__(self, plugin: Registration, changes: Mapping[str, object], environment: Environment) -> None:
        self._registered, self._environment = plugin.value, environment
        is_system = plugin.kind == "system"
        self._plugin = (
            replace(plugin, value=configured(plugin.name, plugin.value, changes)) if is_system else plugin
        )
        self._kind = _BUILDS[plugin.value.kind] if plugin.kind == "system" else plugin.kind
        self._subject = SUBJECTS[self._kind]

    def run(self) -> Iterator[Check]:
        checks: dict[str, Callable[[], object]] = {
            "shapes and offsets": lambda: self._usual,
            "determinism": self._repeats,
            "batch independence": self._is_independent,
            "empty text": lambda: self._results(self._built, self._subject.empty),
            "long text": self._reads_long_text,
        }
        if isinstance(self._plugin.value, TrainableSystem):
            checks["saving and loading"] = self._survives_saving
        for name, check in checks.items():
            try:
                check()
                fault = None
            except Exception as error:
                fault = explain(error)
            yield Check(self._plugin.kind, self._plugin.name, name, fault)
            if fault and "_usual" not in vars(self):
                return

    @cached_property
    def _built(self) -> Any:
        return self._fitted(self._build(self._plugin.value))

    @cached_property
    def _usual(self) -> list[Any]:
        return self._results(self._built, self._subject.usual)

    def _repeats(self) -> None:
        again = self._results(self._fitted(self._build(self._plugin.value)), self._subject.usual)
        _same(self._usual, again, "A second one with the same seed gives other results.")

    def _is_independent(self) -> None:
        alone = [self._results(self._built, [item])[0] for item in self._subject.usual]
        _same(self._usual, alone, "An item's result alone differs from that in a batch.")

    def _reads_long_text(self) -> None:
        ((*_, last),) = self._results(self._built, items := self._subject.long)
        if self._kind == "encoder" and np.max(last, initial=0) < 0.9 * len(items[0]):
            raise HarnessError(f"Its tokens end at character {np.max(last, initial=0)} of {len(items[0])}.")

    def _survives_saving(self) -> None:
        system = self._plugin.value
        with tempfile.TemporaryDirectory() as folder:
            system.train(self._context(), *self._subject.examples(), Path(folder))
            if not any(Path(folder).iterdir()):
                raise HarnessError("`train` wrote nothing in its folder.")
            trained = configured(self._plugin.name, self._registered, {"model": folder})
            first, second = (self._results(self._build(trained), self._subject.usual) for _ in range(2))
        _same(first, second, "Two loads of one folder give other results.")
        if hasattr(self._built, "fit"):
            _same(self._usual, first, "Once saved and loaded, it gives other results.", 5e-3)

    def _context(self) -> Context:
        return Context(replace(self._environment, memo=Memo(0)), Usage(), seed=0)

    def _build(self, value: Any) -> Any:
        plugin, context = self._plugin, self._context()
        built = value.build(context) if plugin.kind == "system" else plugin.create(context=context)
        return (
            built
            if self._kind == "scorer"
            else guarded(built, self._kind, plugin.name, plugin.plugin.package)
        )

    def _fitted(self, built: Any) -> Any:
        if self._kind in ("scorer", "structure_predictor") and hasattr(built, "fit"):
            built.fit(*self._subject.examples())
        return built

    def _results(self, built: Any, items: Sequence[Any]) -> list[Any]:
        return self._subject.call(built, items)


def _same(ours: Sequence[Any], theirs: Sequence[Any], fault: str, tolerance: float = 1e-4) -> None:
    for one, other in zip(ours, theirs, strict=True):
        for a, b in zip(map(np.asarray, one), map(np.asarray, other), strict=True):
            is_real = a.dtype.kind == b.dtype.kind == "f" and a.shape == b.shape
            if not (np.allclose(a, b, tolerance, tolerance) if is_real else np.array_equal(a, b)):
                raise HarnessError(fault)
