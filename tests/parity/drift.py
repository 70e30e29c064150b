#!/usr/bin/env python3
"""drift.py OLD-INDEX NEW-INDEX OLD-SOURCE NEW-SOURCE COUNT [SEED]: judges --compare on lines by what diff says of them.

Prints the counts as JSON, and each wrong answer on standard error.
"""
import collections
import functools
import json
import os
import random
import re
import subprocess
import sys

OLD, NEW, OLD_SOURCE, NEW_SOURCE = sys.argv[1:5]
COUNT, SEED = int(sys.argv[5]), int((sys.argv[6:] or [27])[0])


def run(*command, given=None):
    return subprocess.run(command, input=given, capture_output=True, text=True, errors="replace").stdout


@functools.cache
def text(tree, path):
    if not os.path.exists(f"{tree}/{path}"):
        return []
    with open(f"{tree}/{path}", errors="replace") as file:
        return [re.sub(r"\s|/\*.*?\*/|//.*", "", line) for line in ["", *file.read().split("\n")]]


@functools.cache
def unchanged(path):
    """The new number of each line that diff leaves alone."""
    marks = run("diff", "--minimal", "-w", "--old-line-format=-", "--new-line-format=+", "--unchanged-line-format==",
                f"{OLD_SOURCE}/{path}", f"{NEW_SOURCE}/{path}")
    old = new = 0
    numbers = {}
    for mark in marks:
        old, new = old + (mark != "+"), new + (mark != "-")
        if mark == "=":
            numbers[old] = new
    return numbers


def function_of(tree, path, line):
    """The name on the nearest line above that starts a function."""
    with open(f"{tree}/{path}", errors="replace") as file:
        heads = [re.match(r"(?:\w.*?\W)?(\w+)\(", above) for above in file.read().split("\n")[:line]]
    return next((head[1] for head in reversed(heads) if head), None)


def is_head(tree, path, line):
    with open(f"{tree}/{path}", errors="replace") as file:
        return not file.read().split("\n")[line - 1][:1].isspace()


def sample():
    rows = run("probedex", "-i", OLD, "--sql", "SELECT DISTINCT file || ':' || line FROM lines WHERE is_statement AND file GLOB '*.c'")
    lines = [row for row in sorted(rows.split()) if text(OLD_SOURCE, row.split(":")[0])]
    drawn = random.Random(SEED).sample(lines, 2 * COUNT)
    said = map(json.loads, run("probedex", "-i", OLD, "--json", "--batch", "-", given="\n".join(drawn)).splitlines())
    return [drawn[done["input_line"] - 1] for done in said if done["kind"] == "done" and done["ok"]][:COUNT]


def judge(answer):
    path, line = answer["subject"].split(":")
    line = int(line)
    truth = unchanged(path).get(line)
    if answer["verdict"] in ("broken", "unknown") or any("statement" in r or "another test" in r for r in answer["reasons"]):
        return "missed" if truth else "gone, and not claimed"
    new_path, new_line = (answer["spelling"] or answer["subject"]).split(":")
    new_line = int(new_line)
    if (new_path, new_line) == (path, truth):
        return "found"

    # diff knows no functions, so it pairs up lines of different ones, and loses those that were moved.
    is_equal = text(OLD_SOURCE, path)[line] == text(NEW_SOURCE, new_path)[new_line]
    function = function_of(OLD_SOURCE, path, line)
    new_function = function_of(NEW_SOURCE, new_path, new_line)
    if is_head(OLD_SOURCE, path, line) and is_head(NEW_SOURCE, new_path, new_line) and not is_equal:
        if any(word in new_function or new_function in word for word in re.findall(r"\w{6,}", text(OLD_SOURCE, path)[line])) or function == new_function:
            return "edited head"
    if function == new_function:
        has_rival = truth and new_path == path and function == function_of(NEW_SOURCE, path, truth)

        # Where a block was added that ends as its neighbour does, diff may take either one's end.
        above = text(OLD_SOURCE, path)[line - 4:line]
        if has_rival and text(NEW_SOURCE, path)[new_line - 4:new_line] == above and text(NEW_SOURCE, path)[truth - 1] != above[-1]:
            has_rival = False
        if is_equal and not has_rival:
            return "found where diff loses it"
        if not has_rival and is_edited_in_place(path, line, new_path, new_line):
            return "edited statement"
    print(answer["subject"], "->", f"{new_path}:{new_line}", "diff:", truth, text(OLD_SOURCE, path)[line], "|",
          text(NEW_SOURCE, new_path)[new_line], file=sys.stderr)
    return "wrong"


def is_edited_in_place(path, line, new_path, new_line):
    """Whether diff has the new line in the old one's place, or else it is new and has half of the old one's words."""
    numbers = unchanged(path)
    if new_path == path and new_line in numbers.values():
        return False
    above, below = (next((numbers[n] for n in lines if n in numbers), 0) for lines in (range(line, 0, -1), range(line, line + 99)))
    before, after = set(re.findall(r"\w+", text(OLD_SOURCE, path)[line])), set(re.findall(r"\w+", text(NEW_SOURCE, new_path)[new_line]))
    return (new_path == path and above < new_line < below) or 2 * len(before & after) >= len(before)


answers = run("probedex", "-i", NEW, "--compare", OLD, "--json", "--batch", "-", given="\n".join(sample()))
counts = collections.Counter(judge(answer) for answer in map(json.loads, answers.splitlines()) if answer["kind"] == "comparison")
print(json.dumps(counts, sort_keys=True))
