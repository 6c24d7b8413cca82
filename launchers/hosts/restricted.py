"""Runs the Python on its input under RestrictedPython, with its own safe builtins and guards."""

import sys
import warnings
from typing import Any

from RestrictedPython import compile_restricted, safe_builtins  # type: ignore[import]
from RestrictedPython import Eval, Guards


class Printer:
    def __init__(self, _getattr: Any = None) -> None:
        """RestrictedPython makes one for each function that prints."""

    def _call_print(self, *values: Any, **_options: Any) -> None:
        print(*values, flush=True)


warnings.simplefilter("ignore")
try:
    exec(compile_restricted(sys.stdin.read(), "<job>"), {
        "__builtins__": safe_builtins, "_print_": Printer, "_getattr_": Guards.safer_getattr,
        "_getitem_": Eval.default_guarded_getitem, "_getiter_": Eval.default_guarded_getiter,
        "_write_": Guards.full_write_guard,
        "_iter_unpack_sequence_": Guards.guarded_iter_unpack_sequence})
except Exception as error:
    sys.exit(repr(error))
