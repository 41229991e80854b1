"""From what the user asked for to configured systems."""

import json
import logging
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.api.errors import LoadError, UsageError
from harness.api.hooks import COMPONENTS
from harness.api.secrets import public_settings, secret_settings
from harness.api.systems import System, configured
from harness.bundles.manifest import is_bundle, read_bundle
from harness.engine.context import Context, Environment, Usage
from harness.engine.registry import Plugin, Registration, Registry
from harness.engine.sweeps import sweep
from harness.storage.trained import is_trained, read_training_record

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")

Settings = Mapping[str, Mapping[str, object]]
"""Changed settings, by system name."""
Items = str | Sequence[str | Path]
"""Systems, plugin files, trained folders or bundles: a list of them, or one text with commas between."""


class BundleSystem(System):
    """A bundle as a system, so that `harness run` measures what is deployed."""

    bundle: str

    def build(self, context: Context) -> Any:
        return context.bundle(Path(self.bundle).expanduser())


@dataclass(frozen=True)
class Choice:
    """A system as it is to be run."""

    name: str
    system: System
    defaults: System
    plugin: Plugin
    kinds: Sequence[str]
    """Those that it serves, its main one first."""

    def kind_for(self, registry: Registry, wanted: str) -> str | None:
        """Which of its kinds will do where another is wanted, if any."""
        return next((kind for kind in (wanted, *registry.kind(wanted).adapters) if kind in self.kinds), None)

    def build(self, environment: Environment, usage: Usage, seed: int, kind: str | None = None) -> Any:
        """For a kind that `kind_for` accepts, or else for its main one."""
        registry, kind = environment.registry, kind or self.kinds[0]
        if (own := self.kind_for(registry, kind)) is None:
            raise UsageError(f"{self.name} is a {self.kinds[0]} system, and this needs a {kind} system.")
        built = self.system.build(Context(environment, usage, seed, own))
        usage.note_training(built, dict(self.system).get("model"))
        return built if own == kind else registry.kind(kind).adapters[own](built)

    @property
    def changes(self) -> dict[str, object]:
        """The settings that differ from the defaults, without secrets."""
        defaults = public_settings(self.defaults)
        return {
            key: value for key, value in public_settings(self.system).items() if value != defaults.get(key)
        }

    @property
    def secrets(self) -> dict[str, object]:
        """The changed settings that are or hold a secret."""
        defaults = secret_settings(self.defaults)
        return {
            key: value for key, value in secret_settings(self.system).items() if value != defaults.get(key)
        }

    @property
    def unrecorded(self) -> dict[str, object]:
        """The changed settings that results leave out, such as a limit on requests."""
        fields = type(self.system).model_fields
        return {
            key: value for key, value in self.system if fields[key].exclude and value != fields[key].default
        }

    @property
    def item(self) -> str:
        """What `--plugins` takes for it."""
        return self.system.bundle if isinstance(self.system, BundleSystem) else self.name

    def arguments(self) -> list[str]:
        if isinstance(self.system, BundleSystem):
            return []
        assignments = {
            key: shlex.quote(f"{self.name}.{key}={_as_typed(value)}") for key, value in self.changes.items()
        }
        # Whoever repeats the command supplies a secret in a variable of the shell.
        assignments |= {key: f'{self.name}.{key}="${key.upper()}"' for key in self.secrets}
        return [f"--set {assignment}" for assignment in assignments.values()]


def _as_typed(value: object) -> str:
    return json.dumps(value) if isinstance(value, list | dict) else str(value)


def choose_systems(
    registry: Registry, given: Sequence[str | Path], settings: Settings, spare: Collection[str] = ()
) -> tuple[list[Choice], dict[str, Exception]]:
    """The systems that names, plugin files and trained folders stand for, and the files that are broken.

    A sweep gives a choice for each of its points. The settings of the `spare` systems may go unused.
    """
    items = [*map(as_item, given)]
    names_in_file: dict[str, list[str]] = {}
    broken: dict[str, Exception] = {}
    for file in dict.fromkeys(item for item in items if item.endswith(".py")):
        try:
            names_in_file[file] = _add_file(registry, Path(file).expanduser())
        except LoadError as error:
            log.error("%s", error)
            names_in_file[file], broken[file] = [], error

    choices: list[Choice] = []
    wanted: list[tuple[str, dict[str, object]]] = []
    for item in dict.fromkeys(items):
        if item in names_in_file:
            wanted += [(name, {}) for name in names_in_file[item]]
        elif not registry.has("system", item) and is_bundle(item):
            choices.append(_bundle(registry, item, settings))
        elif not registry.has("system", item) and is_trained(item):
            wanted.append((_trained_system(registry, item), {"model": item}))
        elif _is_pretrained(item) and registry.has("default", "model"):
            wanted.append((registry.default("model"), {"model": item}))
        else:
            if not registry.has("system", item) and registry.has("structure_predictor", item):
                registry.add(_hosted(registry, registry.get("structure_predictor", item)))
            _check_name(registry, item)
            wanted.append((item, {}))

    for name, own_settings in wanted:
        found = registry.get("system", name)
        for point in sweep(name, found.value, {**own_settings, **settings.get(name, {})}):
            system = configured(name, found.value, point)
            kinds = (system.kind, *system.other_kinds)
            if (choice := Choice(name, system, found.value, found.plugin, kinds)) not in choices:
                choices.append(choice)
    if not broken:
        _check_used([name for name in settings if name not in spare], [choice.name for choice in choices])
    return choices, broken


def split_items(given: Items) -> list[str]:
    listed = [item.strip() for item in given.split(",")] if isinstance(given, str) else given
    return [as_item(item) for item in listed if item]


def as_item(given: str | Path) -> str:
    """A path is never taken for a system's name."""
    is_bare = isinstance(given, Path) and given.name == str(given) and not given.suffix
    return f"./{given}" if is_bare else str(given)


def _trained_system(registry: Registry, folder: str) -> str:
    if not registry.has("system", name := read_training_record(Path(folder)).system):
        raise UsageError(
            f"{folder} holds a trained {name}, which no installed plugin has. If that is in a plugin file, "
            f"name the file, and add --set {name}.model={folder}"
        )
    return name


def _is_pretrained(item: str) -> bool:
    """Whether it is a transformers model's folder, or like a name on the hub and no path that exists."""
    if (path := Path(item).expanduser()).is_dir():
        return "/" in item and (path / "config.json").is_file()
    return bool(_HUB_NAME.fullmatch(item)) and not path.parent.exists()


def _check_name(registry: Registry, item: str) -> None:
    if is_bundle(item) or is_trained(item):
        log.warning("'%s' is taken as the system of that name. For the folder, write ./%s", item, item)
    elif not registry.has("system", item) and "/" in item:
        raise UsageError(f"{item} is no folder from `harness export` or `harness train`, and no plugin file.")


def one_system(registry: Registry, system: str | Path, settings: Settings | None) -> Choice:
    choices, broken = choose_systems(registry, [system], settings or {})
    if broken or len(choices) > 1:
        raise UsageError(f"{system} must stand for exactly one system.")
    return choices[0]


def _check_used(changed: Sequence[str], names: Sequence[str]) -> None:
    if not names:
        raise UsageError("No system was named. Name some with --plugins. `harness plugins` lists them.")
    if unused := [name for name in changed if name not in names]:
        listed = ", ".join(dict.fromkeys(names))
        raise UsageError(f"There are settings for '{unused[0]}', but the systems to run are: {listed}.")


def _add_file(registry: Registry, path: Path) -> list[str]:
    """The names of a file's systems. If it has none, each component is tried in a standard system."""
    announced = registry.add_file(path)
    if not announced:
        raise LoadError(f"The plugin {path} registers nothing. Is its hook marked with @harness.hookimpl?")
    if systems := [found.name for found in announced if found.kind == "system"]:
        return systems
    hosted = [_hosted(registry, found) for found in announced if found.kind in COMPONENTS]
    for system in hosted:
        registry.add(system)
    return [system.name for system in hosted]


def _bundle(registry: Registry, folder: str, settings: Settings) -> Choice:
    manifest = read_bundle(Path(folder).expanduser())
    if settings.get(manifest.system) or settings.get(folder):
        raise UsageError(f"The settings of the bundle {folder} were fixed when it was exported.")
    plugin = registry.get("kind", manifest.kind).plugin
    return Choice(
        manifest.system, BundleSystem(bundle=folder), BundleSystem(bundle=""), plugin, (manifest.kind,)
    )


def _hosted(registry: Registry, component: Registration) -> Registration:
    host = registry.get("system", registry.default(component.kind))
    system = configured(host.name, host.value, {component.kind: component.name})
    return replace(component, kind="system", value=system)
