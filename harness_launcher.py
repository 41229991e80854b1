"""The `harness` command. It is outside the package so that Ctrl-C is handled before the slow imports."""

import os
import signal
import sys
import traceback
from contextlib import suppress
from types import FrameType

_INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    # A job that a shell starts in the background is meant to ignore Ctrl-C.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        from harness.cli import run_as_program

        run_as_program()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _interrupt(_: int, frame: FrameType | None) -> None:
    with suppress(OSError):
        os.write(2, b"Interrupted.\n")
    callers = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    if not any(file.startswith("<frozen importlib") for file in callers):
        raise KeyboardInterrupt
    # In an import, KeyboardInterrupt may be lost, crash a library, or come out as a plugin's ImportError.
    with suppress(KeyError, AttributeError):
        sys.modules["harness.storage.scratch"].remove_own_scratch()
    os._exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
