#!/usr/bin/env python3
"""Takes the examples that run as root out of a page, and judges what they print.

    recipes.py script PAGE [PATTERN]    prints them as a script for a guest
    recipes.py judge PAGE [PATTERN]     reads its output, in which each example's lines must come in order

With a regular expression, only the examples that have a match count.
"""
import re
import sys
from pathlib import Path


def examples(page, pattern):
    for block in re.findall(r"^```console\n(# .*?)^```", Path(page).read_text(), re.M | re.S):
        lines = block.replace("\\\n", "").splitlines()
        if re.search(pattern, block):
            yield [line[2:] for line in lines if line.startswith("# ")], [line for line in lines if not line.startswith("# ")]


def steady(line):
    """Without what changes from run to run, or from build to build."""
    line = re.sub(r"^(?:\d+\.\d{6} )?(\S+)/\d+\b|(?<=\.[chS]):\d+|\+0x[0-9a-f]+", lambda match: match[1] or "", line)
    line = re.sub(r"\b[\d.]+[num]?s\b", "TIME", line)
    return " ".join(re.sub(r"(?<=TIME\)) .*", "", line).split())


def fits(expected, printed):
    """What the idle task is shown to do is an interrupt's work, which may come upon any task."""
    if expected.startswith("swapper/"):
        return expected.split()[1:] == printed.split()[1:]
    return expected == printed


def main(action, page, pattern=""):
    if action == "script":
        print("export PROBEDEX_PATH=/test/index; ip link set lo up")
        for commands, _ in examples(page, pattern):
            print("echo '== example'", *commands, sep="\n")
        print("exit 0  # An example may show a command that fails.")
        return 0
    outputs = sys.stdin.read().split("== example\n")[1:]
    wrong = []
    for (commands, expected), output in zip(examples(page, pattern), outputs, strict=True):
        rest = map(steady, output.splitlines())
        if not expected or not all(any(fits(steady(line), printed) for printed in rest) for line in expected):
            wrong += [*commands, "should print:", *expected, "and printed:", output]
    if wrong:
        return "\n".join(wrong)
    print(len(outputs), "examples are right")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
