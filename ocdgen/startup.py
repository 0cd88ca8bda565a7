"""Starting a command. This imports next to nothing, so that Ctrl-C is caught from the first moment."""

import _thread
import signal
import sys
from importlib import import_module

STOPPED = "Stopped. Finished work is kept; run the same command again to go on."
STOPPED_STATUS = 130
RETRY_S = 0.05


def run_program(module: str, name: str) -> None:
    """Import a module and run its `main`. Ctrl-C ends it in one line, even in the middle of a library's import."""
    pressed = False

    def on_ctrl_c(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, on_ctrl_c)
    sys.unraisablehook = _press_again
    try:
        import_module(module).main(prog_name=name)
    except (KeyboardInterrupt, Exception):
        if not pressed:  # Compiled modules turn it into an ImportError or a SystemError.
            raise
        print(STOPPED, file=sys.stderr)
        sys.exit(STOPPED_STATUS)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own tidying up may be cut short without a word.


def _press_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that arrives in a finaliser or in a C library's callback."""
    if not issubclass(lost.exc_type, KeyboardInterrupt):
        return sys.__unraisablehook__(lost)
    from threading import Timer

    Timer(RETRY_S, _thread.interrupt_main).start()
