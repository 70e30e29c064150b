#!/usr/bin/env python3
"""sample.py INDEX COUNT SEED: seeded probe points, one a line.

A fifth each are functions and their returns; the rest are lines, of the function
itself or of what was inlined at one of its addresses.
"""
import random
import subprocess
import sys


def ask(index, *arguments):
    return subprocess.run(["probedex", "-q", "-i", index, *arguments], capture_output=True, text=True).stdout


def sample(index, count, seed):
    generator = random.Random(seed)
    functions = ask(index, "-F", "!*.*").split()
    definitions = {}
    while len(definitions) < count:
        function, kind = generator.choice(functions), generator.randrange(5)
        if kind < 2:
            definitions[f"{function}%return" if kind else function] = None
        elif frames := ask(index, "--addr", f"{function}+{generator.randrange(160):x}").splitlines()[1:]:
            definitions[generator.choice(frames).split()[2]] = None
    return definitions


if __name__ == "__main__":
    print(*sample(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])), sep="\n")
