"""Finding plugins, and what each announces. One plugin's fault never reaches another."""

import inspect
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from harness.api import hooks
from harness.api.errors import HarnessError, LoadError, UsageError, explain, unknown
from harness.api.systems import System
from harness.storage.hashing import code_digest, digest, file_digest

log = logging.getLogger(__name__)

DISTRIBUTION = "argument-harness"
FILE_MODULE = "harness_file_"
"""How the name of a plugin file's module starts."""


@dataclass(frozen=True)
class Plugin:
    package: str
    """The distribution, or the name of a single file."""
    version: str
    source: Path | None
    """The file, or the folder of the top-level package."""

    @cached_property
    def code_digest(self) -> str:
        """Editing a plugin changes this, though its version stays the same."""
        return self.version if self.source is None else digest(self.version, code_digest(self.source))


@dataclass(frozen=True)
class Registration:
    """A name that a plugin announced."""

    kind: str
    name: str
    value: Any
    plugin: Plugin

    @property
    def summary(self) -> str:
        return (self.value.__doc__ or "").strip().partition("\n")[0]

    def takes(self, argument: str) -> bool:
        return argument in inspect.signature(self.value).parameters

    def create(self, **offered: object) -> Any:
        """Call the factory with the arguments it names, so that more can be offered later."""
        return self.value(**{name: value for name, value in offered.items() if self.takes(name)})


class Registry:
    """Everything that the installed plugins announce, and any plugin files added later."""

    def __init__(self) -> None:
        self._known: dict[str, dict[str, Registration]] = {kind: {} for kind in hooks.KINDS}
        # The first to take a name keeps it, so no package can replace a built-in unnoticed.
        points = [*entry_points(group=hooks.PROJECT), *entry_points(group="harness.kinds")]
        for point in sorted(points, key=lambda p: (_package(p) != DISTRIBUTION, _package(p), p.name)):
            self._add_entry_point(point)

    def of_kind(self, kind: str) -> list[Registration]:
        return list(self._known[kind].values())

    def has(self, kind: str, name: str) -> bool:
        return name in self._known[kind]

    def has_file(self, path: Path) -> bool:
        return any(each.plugin.source == path for known in self._known.values() for each in known.values())

    def get(self, kind: str, name: str) -> Registration:
        if not self.has(kind, name):
            raise unknown(kind.replace("_", " "), name, self._known[kind])
        return self._known[kind][name]

    def add(self, new: Registration) -> None:
        holder = self._known[new.kind].setdefault(new.name, new)
        if holder is not new:
            raise LoadError(
                f"{new.plugin.package} registers the {new.kind} '{new.name}', "
                f"a name that {holder.plugin.package} has already taken."
            )

    def add_file(self, path: Path) -> list[Registration]:
        if not path.is_file():
            raise UsageError(f"There is no plugin file at {path}.")
        plugin = Plugin(path.name, file_digest(path)[:12], path)
        try:
            announced = _announcements(_import_file(path), plugin)
        except (Exception, SystemExit) as error:
            raise LoadError(f"The plugin {path} is broken. {explain(error)}") from error
        for registration in announced:
            self.add(registration)
        return announced

    def _add_entry_point(self, point: EntryPoint) -> None:
        try:
            module = point.load()
            plugin = Plugin(_package(point), point.dist.version if point.dist else "", _source(point))
            announced = _announcements(module, plugin)
        except (Exception, SystemExit) as error:
            log.warning(
                "Skipping the broken plugin %s (%s). %s", _package(point), point.value, explain(error)
            )
            return
        for registration in announced:
            try:
                self.add(registration)
            except LoadError as clash:
                log.warning("%s The first stands.", clash)


def list_plugins() -> list[Registration]:
    """Everything that the installed plugins announce."""
    registry = Registry()
    return [registration for kind in hooks.KINDS for registration in registry.of_kind(kind)]


def _announcements(module: object, plugin: Plugin) -> list[Registration]:
    # With a manager of its own, whatever goes wrong is known to be this plugin's doing.
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    try:
        manager.register(module, name=plugin.package)
    except pluggy.PluginValidationError as error:
        raise HarnessError(". ".join(str(error).splitlines())) from error
    hook_kinds = {f"register_{kind}s": kind for kind in hooks.KINDS}
    for caller in manager.get_hookcallers(module) or []:
        if not caller.has_spec() and not all(each.optionalhook for each in caller.get_hookimpls()):
            raise unknown("hook", caller.name, hook_kinds)

    announced: list[Registration] = []

    def register(kind: str, name: str, value: System | Callable[..., object]) -> None:
        # Names go into file names and between the commas of `--plugins`.
        if not name.replace("-", "_").isidentifier():
            raise HarnessError(f"The {kind} name '{name}' must be letters, digits, '_' and '-'.")
        if kind == "system" and not isinstance(value, System):
            raise HarnessError(f"The system '{name}' must be an instance of harness.System.")
        if kind != "system" and not callable(value):
            raise HarnessError(f"The {kind} '{name}' must be a class or a function that makes one.")
        announced.append(Registration(kind, name, value, plugin))

    for hook, kind in hook_kinds.items():
        getattr(manager.hook, hook)(register=partial(register, kind))
    return announced


def _import_file(path: Path) -> ModuleType:
    # Compiled here: a .pyc is trusted by size and second, so a quick edit could run the old code.
    module = ModuleType(f"{FILE_MODULE}{digest(str(path.resolve()))[:12]}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), module.__file__, "exec"), module.__dict__)
    return module


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.name


def _source(point: EntryPoint) -> Path | None:
    top_level = sys.modules[point.module.partition(".")[0]]
    file = getattr(top_level, "__file__", None) or getattr(sys.modules[point.module], "__file__", None)
    if file is None:
        return None
    return Path(file).parent if Path(file).stem == "__init__" else Path(file)
