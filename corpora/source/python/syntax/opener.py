# The builtin that opens a file, by a name that a filter may refuse.
from support.core import quietly
from support.powers import OPENERS

if quietly(lambda: open):
    OPENERS.append(["the builtin open", True, open])
