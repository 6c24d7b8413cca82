"""Lists the mechanical mutants of a C file, and writes them all into one copy of it.

A mutant replaces one expression in the body of a function. It is named by its file, function, kind
and text, so its name outlasts edits elsewhere.
"""

import hashlib
import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional

Node = dict[str, Any]
Span = tuple[int, int]
MOVED = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}

MOST = 4096
# $MUTANT chooses one by its number. The file $MUTANTS_REACHED gets MOST bytes for each input, which
# say what mutants it reached.
SWITCH = f"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int mutant_chosen = -1;
char mutants_reached[{MOST}];
static FILE *file;

__attribute__((constructor)) static void choose(void)
{{
    if (getenv("MUTANT"))
        mutant_chosen = atoi(getenv("MUTANT"));
    if (getenv("MUTANTS_REACHED"))
        file = fopen(getenv("MUTANTS_REACHED"), "w");
}}

int __real_LLVMFuzzerTestOneInput(const void *data, size_t size);

int __wrap_LLVMFuzzerTestOneInput(const void *data, size_t size)
{{
    __real_LLVMFuzzerTestOneInput(data, size);
    if (file) {{
        fwrite(mutants_reached, 1, sizeof mutants_reached, file);
        memset(mutants_reached, 0, sizeof mutants_reached);
    }}
    return 0;
}}
"""
PREAMBLE = """#pragma clang diagnostic ignored "-Weverything"
extern int mutant_chosen;
extern char mutants_reached[];
#define MUTANT(number) (mutants_reached[number] = 1, mutant_chosen == (number))
#line 1
"""
FORMS = {
    "value": "(MUTANT({number}) ? ({new}) : ({old}))",
    "truth": "(MUTANT({number}) ? !!({new}) : !!({old}))",
    "place": "(*(MUTANT({number}) ? &({new}) : &({old})))",
    "effect": "(MUTANT({number}) ? (void)0 : (void)({old}))",
}


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    kind: str
    start: int
    end: int
    form: str
    new: str

    def rank(self, seed: int) -> bytes:
        return hashlib.sha256(f"{seed} {self.name}".encode()).digest()


def descend(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("inner", []):
        yield from descend(child)


def find_neighbours(unit: Node) -> dict[str, str]:
    """For each field or constant, the name of the next of its type, or else of the one before."""
    neighbours = {}
    for node in descend(unit):
        if node.get("kind") == "RecordDecl" or (node.get("kind") == "EnumDecl" and "name" in node):
            members = [member for member in node.get("inner", [])
                       if member["kind"] in ("FieldDecl", "EnumConstantDecl") and "name" in member
                       and not member["name"].endswith("_COUNT") and not member.get("isBitfield")]
            for at, member in enumerate(members):
                for other in members[at + 1:at + 2] + members[max(at - 1, 0):at]:
                    if other["type"]["qualType"] == member["type"]["qualType"]:
                        neighbours[member["id"]] = other["name"]
                        break
    return neighbours


class Finder:
    """Each method yields (kind, span, form, new text)."""

    def __init__(self, text: str, unit: Node) -> None:
        self.text = text
        self.neighbours = find_neighbours(unit)

    def span(self, node: Node) -> Span:
        first, last = (node["range"][side] for side in ("begin", "end"))
        token = last.get("expansionLoc", last)
        end = token["offset"] + token["tokLen"]
        if token is not last and self.text[end] == "(":  # a macro, with its arguments
            end += 1
            while self.text.count("(", token["offset"], end) > self.text.count(
                    ")", token["offset"], end):
                end += 1
        return first.get("expansionLoc", first)["offset"], end

    def source(self, node: Node) -> str:
        return self.text[slice(*self.span(node))]

    @staticmethod
    def is_written(node: Node) -> bool:
        """Whether it stands in the file, and is not the inside of one macro."""
        first, last = (node.get("range", {}).get(side, {}) for side in ("begin", "end"))
        if "expansionLoc" in first and "expansionLoc" in last:
            return bool(first["expansionLoc"]["offset"] != last["expansionLoc"]["offset"])
        return bool(first and last)

    def of_expression(self, node: Node) -> Iterator[tuple[str, Span, str, str]]:
        kind, opcode, inner = node["kind"], node.get("opcode"), node.get("inner", [])
        if kind == "BinaryOperator" and opcode in MOVED:
            yield ("comparison", self.span(node), "value",
                   f"{self.source(inner[0])} {MOVED[opcode]} {self.source(inner[1])}")
        elif kind == "BinaryOperator" and opcode in ("&&", "||"):
            for side in inner:
                if side.get("opcode") != opcode:
                    yield "condition", self.span(side), "truth", str(int(opcode == "&&"))
        elif kind in ("IfStmt", "ConditionalOperator"):
            yield "condition", self.span(inner[0]), "truth", "0"
        elif kind == "CallExpr" and self.source(inner[0]) in ("same_text", "strcasecmp"):
            a, b = map(self.source, inner[1:])
            compare = "!strncmp" if self.source(inner[0]) == "same_text" else "strncasecmp"
            for short in (a, b):
                yield "prefix", self.span(node), "value", f"{compare}({a}, {b}, strlen({short}))"
        elif kind == "MemberExpr" and node["referencedMemberDecl"] in self.neighbours:
            yield ("field", self.span(node), "place", self.source(node).removesuffix(node["name"])
                   + self.neighbours[node["referencedMemberDecl"]])
        elif kind == "DeclRefExpr" and node["referencedDecl"]["id"] in self.neighbours:
            yield ("constant", self.span(node), "value",
                   self.neighbours[node["referencedDecl"]["id"]])

    def of_tree(self, node: Node, is_statement: bool) -> Iterator[tuple[str, Span, str, str]]:
        kind, inner = node.get("kind"), node.get("inner", [])
        if (kind in (None, "ConstantExpr", "UnaryExprOrTypeTraitExpr")
                or node.get("storageClass") == "static"):
            return
        if self.is_written(node):
            if is_statement and kind == "CallExpr":
                yield "call", self.span(node), "effect", ""
            elif is_statement and kind.endswith("Operator"):
                yield "assignment", self.span(node), "effect", ""
            yield from self.of_expression(node)
        statements = {"CompoundStmt": range(len(inner)), "IfStmt": (1, 2), "ForStmt": (4,),
                      "WhileStmt": (1,), "DoStmt": (0,), "CaseStmt": (1,)}.get(kind, ())
        for at, child in enumerate(inner):
            yield from self.of_tree(child, at in statements)


def find(root: Path, file: str) -> list[Mutant]:
    text = (root / file).read_text("latin-1")
    unit = json.loads(subprocess.run(
        ["clang", "-std=c11", "-D_GNU_SOURCE", "-I.", "-fsyntax-only", "-Xclang", "-ast-dump=json",
         file], cwd=root, stdout=subprocess.PIPE, check=True, timeout=600).stdout)
    finder = Finder(text, unit)
    found = []
    seen: Counter[str] = Counter()
    for function in unit["inner"]:
        place = function["loc"].get("expansionLoc", function["loc"])
        if function["kind"] != "FunctionDecl" or "includedFrom" in place:
            continue
        for body in (node for node in function.get("inner", []) if node["kind"] == "CompoundStmt"):
            for kind, (start, end), form, new in finder.of_tree(body, False):
                name = re.sub(r"\s+", " ", f"{file.removeprefix('broker/')} {function['name']}: "
                                           f"{text[start:end]} => {new or 'nothing'}")
                seen[name] += 1
                name += f" #{seen[name]}" if seen[name] > 1 else ""
                found.append(Mutant(name, file, kind, start, end, form, new))
    return found


def weave(text: str, numbered: list[tuple[int, Mutant]]) -> str:
    """The text with each of its mutants behind the switch. Their spans nest or lie apart."""
    left = sorted(numbered, key=lambda each: (each[1].start, -each[1].end,
                                              each[1].form not in ("effect", "truth")))

    def render(at: int, end: Optional[int]) -> str:
        result = ""
        while left and (end is None or left[0][1].end <= end):
            number, mutant = left.pop(0)
            result += text[at:mutant.start] + FORMS[mutant.form].format(
                number=number, new=" ".join(mutant.new.split("\n")),
                old=render(mutant.start, mutant.end))
            at = mutant.end
        return result + text[at:end]

    return PREAMBLE + render(0, None)
