#!/usr/bin/env python3
"""statements.py INDEX TREE: compares the statements of every tenth file with its source.

Functions are found here by the kernel's style alone: each has its braces in the first column.
One that has a line which takes a probe must have all its lines, except for those in conditionals.
"""
import json
import re
import subprocess
import sys
from pathlib import Path

PIECE = re.compile(r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|/\*.*?\*/|//[^\n]*', re.DOTALL)


def ask(*arguments: str) -> str:
    command = ["probedex", "-q", "-i", sys.argv[1], *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def code_of(path: Path) -> list[str]:
    """Its lines, without comments."""
    text = path.read_text(errors="replace")
    return PIECE.sub(lambda m: "\n" * m[0].count("\n") if m[0][0] == "/" else m[0], text).split("\n")


def bodies(code: list[str]) -> list[range]:
    """Each starts with the last line of its function's header."""
    found, start = [], 0
    for at, line in enumerate(code):
        if line.rstrip() == "{":
            start = at
        elif line.startswith("}") and start:
            found.append(range(start - 1, at + 1))
            start = 0
    return found


def check(file: str) -> int:
    code = code_of(Path(sys.argv[2], file))
    listed = [json.loads(line) for line in ask("--json", "-L", file).split("\n") if line]
    for line, original in zip(listed, code):
        assert line["text"] or not line["probeable"], line
        assert line["text"] is None or "".join(line["text"].split()) == "".join(original.split()), line
    probeable = [body for body in bodies(code) if any(listed[at]["probeable"] for at in body)]
    for body in probeable:
        depth = 0
        for at in body:
            text = code[at].strip()
            if re.match(r"#\s*if", text):
                depth += 1
            elif re.match(r"#\s*endif", text):
                depth -= 1
            elif text and text[0] != "#" and not depth and not code[at - 1].endswith("\\"):
                assert listed[at]["text"], listed[at]
    return len(probeable)


files = ask("--sql", "SELECT DISTINCT file FROM subprograms WHERE file GLOB '*/*.[ch]' ORDER BY 1").split()
checked = sum(check(file) for file in files[::10] if Path(sys.argv[2], file).exists())
print(checked, "functions are whole")
assert checked > 2000
