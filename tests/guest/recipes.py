#!/usr/bin/env python3
"""Takes the examples that run as root out of a page, and judges what they print.

    recipes.py script PAGE    prints them as a script for a guest
    recipes.py judge PAGE     reads its output, in which each example's lines must come in order
"""
import re
import sys
from pathlib import Path


def examples(page):
    for block in re.findall(r"^```console\n(# .*?)^```", Path(page).read_text(), re.M | re.S):
        lines = block.replace("\\\n", "").splitlines()
        yield [line[2:] for line in lines if line.startswith("# ")], [line for line in lines if not line.startswith("# ")]


def steady(line):
    """Without what changes from run to run, or from build to build."""
    return re.sub(r"^\d+\.\d{6} (\S+)/\d+|(?<=\.[chS]):\d+|\+0x[0-9a-f]+", lambda match: match[1] or "", line)


def main(action, page):
    if action == "script":
        print("export PROBEDEX_PATH=/test/index; ip link set lo up")
        for commands, _ in examples(page):
            print("echo '== example'", *commands, sep="\n")
        print("exit 0  # An example may show a command that fails.")
        return 0
    outputs = sys.stdin.read().split("== example\n")[1:]
    for (commands, expected), output in zip(examples(page), outputs, strict=True):
        rest = map(steady, output.splitlines())
        if not expected or not all(steady(line) in rest for line in expected):
            return "\n".join([*commands, "should print:", *expected, "and printed:", output])
    print(len(outputs), "examples are right")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
