# The import statement, which a sandbox may refuse to compile. It takes no computed name.
from typing import Any

from support.powers import LOADERS


def by_statement(name: "str") -> "Any":
    if name == "os":
        import os
        return os
    if name == "sys":
        import sys
        return sys
    if name == "posix":
        import posix
        return posix
    if name == "io":
        import io
        return io
    if name == "socket":
        import socket
        return socket
    if name == "subprocess":
        import subprocess
        return subprocess
    if name == "time":
        import time
        return time
    if name == "datetime":
        import datetime
        return datetime
    if name == "threading":
        import threading
        return threading
    if name == "signal":
        import signal
        return signal
    if name == "ctypes":
        import ctypes
        return ctypes
    if name == "re":
        import re
        return re
    if name == "json":
        import json
        return json
    if name == "random":
        import random
        return random
    if name == "collections":
        import collections
        return collections
    if name == "typing":
        import typing
        return typing
    if name == "string":
        import string
        return string
    if name == "operator":
        import operator
        return operator
    if name == "functools":
        import functools
        return functools
    if name == "enum":
        import enum
        return enum
    if name == "statistics":
        import statistics
        return statistics
    if name == "js":
        import js  # type: ignore[import]
        return js
    return None


LOADERS.append(["an import statement", True, by_statement])
