"""Lists the public surface, one promise a line. Run it to print the lines for a release's file."""

import dataclasses
import inspect
import typing
from importlib import import_module

import typer
from pydantic import BaseModel

MODULES = ("harness", "harness.parsing", "harness_plugins")
MADE_BY_THE_HARNESS = ("harness.Context", "harness.Results")
# docs/plugin-reference.md says that these fields of `Kind` are not public.
PRIVATE = {
    line
    for field in ("component", "corpora", "deployed", "former_hash", "tuning", "wrapper")
    for line in (f"harness.Kind.{field}", f"harness.Kind({field})")
}


def arguments(name, function):
    """A positional argument's place is a promise too."""
    try:
        parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    except (TypeError, ValueError):
        return
    for place, parameter in enumerate(parameters):
        yield f"{name}({parameter.name})"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name}) is argument {place}"
        if parameter.default is parameter.empty and "VAR" not in parameter.kind.name:
            yield f"{name}({parameter.name}) is required"


def members(name, cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("harness")]
    names = {key for base in own for key in (*vars(base), *vars(base).get("__annotations__", ()))}
    for member in sorted(names - set(dir(BaseModel) if issubclass(cls, BaseModel) else ())):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            value = getattr(cls, member, None)
            # A lambda is a field's default, and no method.
            if inspect.isroutine(value) and getattr(value, "__name__", "") != "<lambda>":
                yield from arguments(f"{name}.{member}", value)


def python_surface():
    for module in MODULES:
        for short in import_module(module).__all__:
            value = getattr(import_module(module), short)
            yield (name := f"{module}.{short}")
            if inspect.isfunction(value):
                yield from arguments(name, value)
                # What a function returns is public through it, whatever its class is called.
                returned = inspect.signature(value).return_annotation
                for cls in (returned, *typing.get_args(returned)):
                    if inspect.isclass(cls) and (dataclasses.is_dataclass(cls) or issubclass(cls, BaseModel)):
                        yield from members(f"{name}()", cls)
            elif inspect.isclass(value) and value.__module__.startswith("harness"):
                yield from members(name, value)
                if name not in MADE_BY_THE_HARNESS:
                    yield from arguments(name, value)


def plugin_surface():
    for plugin in import_module("harness").list_plugins():
        if plugin.plugin.package == "argument-harness":
            yield f"{plugin.kind} {plugin.name}"
            if plugin.kind == "system":
                yield from (f"setting {plugin.name}.{key}" for key in type(plugin.value).model_fields)


def command_surface(command=None, name="harness"):
    command = command or typer.main.get_command(import_module("harness.cli").app)
    yield f"$ {name}"
    positional = [p for p in command.params if p.param_type_name == "argument"]
    yield from (f"$ {name} takes argument {place}" for place in range(len(positional)))
    for option in (p for p in command.params if p not in positional):
        for flag in (*option.opts, *option.secondary_opts):
            yield f"$ {name} {flag}"
        if option.required:
            yield f"$ {name} {option.opts[0]} is required"
    for part in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from command_surface(command.get_command(None, part), f"{name} {part}")


def route_surface():
    serving = import_module("harness.serving.app")
    schema = serving.create_app(
        import_module("harness.engine.registry").Registry().kinds, [], serving.Limits(1, 1, 1), None, None, ()
    ).openapi()

    def fields(node, prefix):
        if "$ref" in node:
            node = schema["components"]["schemas"][node["$ref"].rpartition("/")[2]]
        for key, inner in node.get("properties", {}).items():
            yield f"{prefix}.{key}"
            yield from fields(inner, f"{prefix}.{key}")
        for inner in (*node.get("anyOf", ()), *filter(None, [node.get("items")])):
            yield from fields(inner, prefix)

    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield (name := f"{method.upper()} {path}")
            bodies = {"request": operation.get("requestBody"), "reply": operation["responses"]["200"]}
            for side, body in bodies.items():
                if body:
                    yield from fields(body["content"]["application/json"]["schema"], f"{name} {side}")


def surface():
    return {*python_surface(), *plugin_surface(), *command_surface(), *route_surface()} - PRIVATE


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
