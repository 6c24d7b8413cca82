# The builtins that give attributes and namespaces, by names that a filter may refuse.
from support.core import quietly
from support.powers import GETTERS, ROOTS

if quietly(lambda: getattr((), "count")):
    GETTERS.append(["getattr", getattr])
ROOTS.append(["its globals", quietly(lambda: globals())])
ROOTS.append(["getattr", quietly(lambda: getattr)])
ROOTS.append(["len", quietly(lambda: len)])
