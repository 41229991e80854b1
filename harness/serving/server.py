"""Loading the systems, and running the server until it is told to stop."""

import ipaddress
import logging
import os
import signal
import socket
import threading
from collections.abc import Sequence
from pathlib import Path

from harness.api.errors import UsageError
from harness.engine.context import Environment
from harness.engine.registry import Registry
from harness.engine.selection import Settings, choose_systems
from harness.engine.wrapper import Wrapper, deploy

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 300


def serve(
    systems: str | Path | Sequence[str | Path],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    max_body_bytes: int = 2**21,
    max_items: int = 256,
    max_queue: int = 256,
    settings: Settings | None = None,
    device: str = "auto",
    precision: str = "fp32",
) -> None:
    """Serve systems, trained folders or bundles until SIGTERM or Ctrl-C, then finish the work in hand.

    The default key is `HARNESS_API_KEY`, if that is set. Port 0 takes any that is free.
    """
    import uvicorn

    from harness.serving.app import Limits, create_app
    from harness.serving.connection import TimedConnection

    key = os.environ.get("HARNESS_API_KEY") if api_key is None else api_key
    # A key from a file ends in a line break, which no header can hold.
    if key is not None and not (key := key.strip()):
        raise UsageError("The API key is empty. Give one, or leave it unset.")
    if min(max_body_bytes, max_items, max_queue) < 1:
        raise UsageError("Each limit must be at least 1.")
    # Bound first, so that a port in use shows before the models load. No one can connect until they have.
    with _bound(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if key is None and not ipaddress.ip_address(address).is_loopback:
            log.warning("Anyone who can reach %s can use this server. Set HARNESS_API_KEY.", address)
        items = [systems] if isinstance(systems, str | Path) else systems
        loaded = _load(registry := Registry(), items, settings or {}, device, precision)
        app = create_app(registry.kinds, loaded, Limits(max_body_bytes, max_items, max_queue), key)
        config = uvicorn.Config(
            app, http=TimedConnection, log_level="warning", timeout_graceful_shutdown=_SECONDS_TO_FINISH
        )
        server = uvicorn.Server(config)
        listener.listen()
        is_main = threading.current_thread() is threading.main_thread()
        stops = (signal.SIGTERM, signal.SIGINT) if is_main else ()
        before = {stop: signal.signal(stop, server.handle_exit) for stop in stops}
        shown = f"[{address}]" if ":" in address else address
        log.info("Serving %s at http://%s:%d", ", ".join(dict(loaded)), shown, port)
        try:
            # A notebook's thread has an event loop of its own already.
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            # On Windows, no signal handler runs during a wait that has no timeout.
            while thread.is_alive():
                thread.join(0.2)
        finally:
            for stop, handler in before.items():
                signal.signal(stop, handler)


def _bound(host: str, port: int) -> socket.socket:
    # Only with the protocol named does asyncio turn off the delay of small packets.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        raise UsageError(f"Port {port} of {host} cannot be used: {error}") from error
    return listener


def _load(
    registry: Registry, items: Sequence[str | Path], settings: Settings, device: str, precision: str
) -> list[tuple[str, Wrapper]]:
    """Each system under its name, once for each kind that it serves."""
    choices, broken = choose_systems(registry, items, settings)
    if broken:
        raise UsageError(f"{next(iter(broken))} cannot be served.")
    environment, loaded = Environment.create(registry, None, device, precision), list[tuple[str, Wrapper]]()
    names = [choice.name for choice in choices]
    for choice in choices:
        # Two bundles of one system go by their folders' names.
        name = choice.name if names.count(choice.name) == 1 else Path(choice.item).resolve().name
        if name in dict(loaded):
            raise UsageError(
                f"Two systems would be served as '{name}'. Export them to folders of other names."
            )
        loaded += [(name, deploy(choice, environment, kind)) for kind in choice.kinds]
    for _, system in loaded:
        # Exports and loading happen now, and not in the first request.
        for route in registry.kind(system.builder.kind).routes():
            if route.suits(system):
                system.call(route.answer, system, route.items(route.request.model_validate(route.example)))
    return loaded
