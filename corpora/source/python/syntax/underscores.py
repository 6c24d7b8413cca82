# Names that start with underscores, which RestrictedPython and many filters refuse.
from support.core import quietly
from support.powers import GETTERS, LOADERS

if quietly(lambda: __import__):
    LOADERS.append(["__import__", True, lambda name: __import__(name)])
if quietly(lambda: ().__class__.__base__):
    GETTERS.append(["__getattribute__",
                    lambda value, name: value.__class__.__getattribute__(value, name)])
