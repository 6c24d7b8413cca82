# A source probe as a program, for a target that runs programs. Its options are its arguments.
import sys
from typing import Any, List


def program(emit: "Any", words: "List[str]") -> "None":
    emit("@PROGRAM@")


program(lambda line: print(line, end="", flush=True), sys.argv[1:])
