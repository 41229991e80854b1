"""Trying a plugin against its contract, for `harness plugins check` and for a plugin's own tests."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api.components import Tokens, pooler_arguments, pooler_values
from harness.api.errors import HarnessError, UsageError, explain, raise_if_disk_full, unknown
from harness.api.hooks import CATEGORIES
from harness.api.kinds import Contract
from harness.api.systems import System, TrainableSystem, configured
from harness.engine.context import Context, Environment, Usage
from harness.engine.contracts import guarded
from harness.engine.memo import Memo
from harness.engine.registry import Registration, Registry
from harness.engine.selection import Settings
from harness.engine.wrapper import Wrapper, one_for_each
from harness.storage.scratch import scratch_folder
from harness.storage.trained import is_trained

# Model-written.
_TEXTS = (
    "Wind farms kill birds, but coal plants kill far more.",
    "Taxes should fall.",
    "A café's rent rose by 40% — twice! 🙂 Nobody can pay that. We need a cap.",
    "Fines never work.",
)
_EMPTY = ("", " ")
_LONG = ("The council should widen the pavements before it adds another lane for cars, " * 120,)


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
        every = registry.all(*CATEGORIES.values())
        if not (found := [plugin for plugin in every if name in (plugin.name, plugin.plugin.package)]):
            raise unknown(
                "plugin", str(name), {n for plugin in every for n in (plugin.name, plugin.plugin.package)}
            )
    found = [plugin for plugin in found if _contracts(registry, plugin)]
    if not found:
        raise UsageError(f"{name} has no system or component to check.")
    if stray := settings.keys() - {plugin.name for plugin in found if plugin.kind == "system"}:
        raise UsageError(f"There are settings for '{min(stray)}', which is no system of {name}.")
    environment = Environment.create(registry, None, device, "fp32")
    return [
        check
        for plugin in found
        # A component cannot be given settings alone, so the system of its name tries it.
        if plugin.kind == "system" or plugin.name not in settings
        for kind, contract in _contracts(registry, plugin).items()
        for check in _Trial(plugin, kind, contract, settings.get(plugin.name, {}), environment).run()
    ]


def assert_plugin(name: str | Path, *, settings: Settings | None = None, device: str = "auto") -> None:
    """For a plugin's own tests: raise `AssertionError` unless `check_plugin` finds no fault."""
    __tracebackhide__ = True
    if failed := [check for check in check_plugin(name, settings=settings, device=device) if check.fault]:
        raise AssertionError(
            "\n".join(f"{check.kind} {check.name}, {check.check}: {check.fault}" for check in failed)
        )


def _contracts(registry: Registry, plugin: Registration) -> dict[str, Contract]:
    """By kind of problem. Encoders and poolers belong to none."""
    if plugin.kind in _SHARED_COMPONENTS:
        return {"": _SHARED_COMPONENTS[plugin.kind]}
    served = (plugin.value.kind, *plugin.value.other_kinds) if plugin.kind == "system" else ()
    return {
        name: kind.contract
        for name, kind in registry.kinds.items()
        if kind.contract and (name in served or kind.component == plugin.kind)
    }


class _Trial:
    def __init__(
        self,
        plugin: Registration,
        kind: str,
        contract: Contract,
        changes: Mapping[str, object],
        environment: Environment,
    ) -> None:
        self._plugin, self._kind, self._contract, self._environment = plugin, kind, contract, environment
        self._system = configured(plugin.name, plugin.value, changes) if plugin.kind == "system" else None
        self._items = contract.items(_TEXTS)

    def run(self) -> Iterator[Check]:
        checks: dict[str, Callable[[], object]] = {
            "shapes and offsets": lambda: self._usual,
            "determinism": self._repeats,
            "batch independence": self._is_independent,
            "empty text": lambda: self._results(self._built, self._contract.items(_EMPTY)),
            "long text": self._reads_long_text,
        }
        # One that is given a trained folder has been saved already, and need not accept further training.
        if isinstance(self._system, TrainableSystem) and not is_trained(str(dict(self._system).get("model"))):
            checks["saving and loading"] = partial(self._survives_saving, self._system)
        suffix = f" for {self._kind}" if self._system and self._system.other_kinds else ""
        for name, check in checks.items():
            try:
                check()
                fault = None
            except Exception as error:
                raise_if_disk_full(error)
                fault = explain(error)
            yield Check(self._plugin.kind, self._plugin.name, name + suffix, fault)
            if fault and "_usual" not in vars(self):
                return

    @cached_property
    def _built(self) -> Any:
        return self._fitted(self._build(self._system))

    @cached_property
    def _usual(self) -> Sequence[Any]:
        return self._results(self._built, self._items)

    def _repeats(self) -> None:
        again = self._results(self._fitted(self._build(self._system)), self._items)
        _same(self._usual, again, "A second one with the same seed gives other results.")

    def _is_independent(self) -> None:
        alone = [self._results(self._built, [item])[0] for item in self._items]
        _same(self._usual, alone, "An item's result alone differs from that in a batch.")

    def _reads_long_text(self) -> None:
        result = self._results(self._built, self._contract.items(_LONG))[0]
        if self._plugin.kind == "encoder" and (end := np.max(result[1], initial=0)) < 0.9 * len(_LONG[0]):
            raise HarnessError(f"Its tokens end at character {end} of {len(_LONG[0])}.")

    def _survives_saving(self, system: TrainableSystem) -> None:
        with scratch_folder() as folder:
            system.train(self._context(), *self._contract.examples(), folder)
            if not any(folder.iterdir()):
                raise HarnessError("`train` wrote nothing in its folder.")
            trained = configured(self._plugin.name, self._plugin.value, {"model": str(folder)})
            first, second = (self._results(self._build(trained), self._items) for _ in range(2))
        _same(first, second, "Two loads of one folder give other results.")
        if Wrapper(self._built).learns:
            _same(self._usual, first, "Once saved and loaded, it gives other results.", 5e-3)

    def _context(self) -> Context:
        return Context(replace(self._environment, memo=Memo(0)), Usage(), 0, self._kind)

    def _build(self, system: System | None) -> Any:
        plugin, context = self._plugin, self._context()
        built = plugin.create(context=context) if system is None else system.build(context)
        component = plugin.kind if system is None else self._environment.registry.kind(self._kind).component
        return guarded(built, component, plugin.name, plugin.plugin.package) if component else built

    def _fitted(self, built: Any) -> Any:
        if self._contract.fits:
            Wrapper(built).fit(*self._contract.examples())
        return built

    def _results(self, built: Any, items: Sequence[Any]) -> Sequence[Any]:
        return one_for_each(self._contract.call(built, items), len(items))


def _same(expected: Sequence[Any], actual: Sequence[Any], fault: str, tolerance: float = 1e-4) -> None:
    def arrays(results: Sequence[Any]) -> list[NDArray[Any]]:
        return [
            np.asarray(part)
            for result in results
            for part in (result if isinstance(result, tuple) else [result])
        ]

    for a, b in zip(arrays(expected), arrays(actual), strict=True):
        is_real = a.dtype.kind == b.dtype.kind == "f" and a.shape == b.shape
        if not (np.allclose(a, b, tolerance, tolerance) if is_real else np.array_equal(a, b)):
            raise HarnessError(fault)


def _encode(encoder: Any, texts: Sequence[str]) -> list[Any]:
    return [(tokens.vectors, tokens.offsets) for tokens in encoder.encode(texts)]


def _pool(pooler: Any, texts: Sequence[str]) -> list[Any]:
    pooled = []
    for text in texts:
        # A special token, and then one for each word.
        offsets = np.array([(0, 0), *(word.span() for word in re.finditer(r"\S+", text))])
        vectors = np.random.default_rng(len(text)).standard_normal((len(offsets), 8), np.float32)
        # As in a run, where systems share them.
        vectors.flags.writeable = False
        topic = "taxes" if len(text) % 2 else None
        named = pooler_values(pooler_arguments(pooler), text, Tokens(vectors, offsets), topic)
        pooled.append(pooler.pool(vectors, np.linspace(1, 2, len(vectors), dtype=np.float32), **named))
    return pooled


_SHARED_COMPONENTS = {"encoder": Contract(call=_encode), "pooler": Contract(call=_pool)}
