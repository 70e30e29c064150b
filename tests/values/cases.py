#!/usr/bin/env python3
"""The definitions to try on the values fixture, and the verdict on their hits.

    cases.py list [--traced]         prints them, each with an event name
    cases.py judge [OPTION...]       reads a trace, and fails unless it is right

--traced adds traced-cases and the lines of traced.c, and reads what tracer.c prints.
--complete allows no gaps, and --calls none at calls and labels. --repeats allows a hit to come twice, as it may where
the indexer does not follow jumps.

A trace has ftrace's lines, and "refused EVENT" for each definition that was.
Besides the listed cases, every line of values.c is probed with $vars, and each
variable whose name ends in a number must hold it. UNSWEPT has the text of lines
to leave out of that, where a compiler's own DWARF is known to be wrong. UNTOLD has
the definitions whose values a compiler changes without a word in its DWARF.
"""
import json
import os
import re
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

FIXTURE = Path(__file__).resolve().parent.parent / "fixtures" / "values"
LEAST_SWEPT = 100
TRACED = "--traced" in sys.argv
WAYS = "new", "old"

# What a trace shows by name, and an added event by number.
COLOURS = {"RED": "1", "GREEN": "5"}

# An added event has a field for each type of an argument, and a trace has one name.
TRACED_NAMES = {"greeting_string": "greeting", "first_1": "first", "second_1": "second"}


def read_cases():
    cases = []
    for line in "".join((FIXTURE / name).read_text() for name in ["cases"] + ["traced-cases"] * TRACED).splitlines():
        if line.startswith("\t"):
            fields = (field.split("=") for field in line.split())
            cases[-1][2].append({TRACED_NAMES.get(name, name) if TRACED else name: value for name, value in fields})
        elif line and not line.startswith("#"):
            cases.append((line[0] if line[0] in "?!+" else "", line.lstrip("?!+"), []))
    return cases


def print_definitions():
    for number, (_, definition, _) in enumerate(read_cases()):
        print(f"case{number}={definition}")
    for name, first in [("values.c", 0)] + [("traced.c", 1000)] * TRACED:
        for number, line in enumerate((FIXTURE / name).read_text().splitlines(), 1):
            if line.strip() and line not in os.environ.get("UNSWEPT", "").splitlines():
                print(f"line{first + number}={name}:{number} $vars")


def plain(value):
    """A value as the cases write it."""
    items = [item.strip('"').split("+0x0/")[0] for item in value.strip("{}").split(",")]
    return ",".join(str(int(item, 16)) if item.startswith("0x") else item for item in items)


def read_trace(lines):
    hits, refused = defaultdict(list), set()
    for line in lines:
        if line.startswith("refused "):
            refused.add(line.split()[1])
        elif match := re.search(r"\b((?:case|line)\d+): \(.*?\)(.*)", line):
            fields = {name: plain(value) for name, value in re.findall(r" (\w+)=(\S+)", match[2])}
            missing = int(fields.pop("missing", 0))
            hits[match[1]].append(
                {name: value for bit, (name, value) in enumerate(fields.items()) if not missing >> bit & 1}
            )
    return hits, refused


def flattened(value, path, faults):
    """The names and values in a JSON value, as the cases write them, without those that are absent."""
    if path in faults:
        yield path, "(fault)"
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from flattened(member, f"{path}.{name}".lstrip("."), faults)
    elif isinstance(value, list):
        yield path, ",".join(item for element in value for _, item in flattened(element, path, faults))
    elif value is not None:
        # The address of a Thumb function is odd.
        yield path, plain(COLOURS.get(value, str(value))).removesuffix("+0x1")


def read_decoded(lines):
    hits, refused = defaultdict(list), set()
    for line in lines:
        if line.startswith("refused "):
            refused.add(line.split()[1])
        else:
            hit = json.loads(line)
            values = dict(flattened(hit["values"], "", hit["faults"]))
            hits[hit["event"]].append(values | ({"unsure": "1"} if hit.get("unsure") else {}))
    return hits, refused


def without_extra_doubts(hits, expected):
    """Keeps those of the unsure hits that can be the ones that the sure hits leave open."""
    kept = []
    sure_to_come = sum(hit.get("unsure", "0") == "0" for hit in hits)
    for hit in hits:
        values = {name: value for name, value in hit.items() if name != "unsure"}
        if hit.get("unsure", "0") == "0":
            sure_to_come -= 1
        elif len(kept) + sure_to_come >= len(expected) or not values.items() <= expected[len(kept)].items():
            continue
        kept.append(values)
    return kept


def judge(hits, refused):
    complete, repeats = "--complete" in sys.argv, "--repeats" in sys.argv
    faults, swept = [], 0
    for number, (mark, definition, expected) in enumerate(read_cases()):
        lenient = mark == "!" or (mark == "?" and not complete) or (mark == "+" and "--calls" not in sys.argv)
        actual = hits[f"case{number}"]
        if mark == "+":
            actual = without_extra_doubts(actual, expected)
        if repeats and len(actual) > len(expected):
            actual = [hit for hit, _ in groupby(actual)]
        if f"case{number}" in refused:
            right = lenient
        elif lenient:
            right = len(actual) == len(expected) and all(a.items() <= e.items() for a, e in zip(actual, expected))
        else:
            right = actual == expected
        if not right and definition not in os.environ.get("UNTOLD", "").splitlines():
            faults.append(f"{definition}\n  expected {expected}\n  got      {actual or 'nothing'}")
    for event, event_hits in hits.items():
        for name, value in (field for hit in event_hits for field in hit.items()):
            if event.startswith("line") and (match := re.search(r"_(m?)(\d+)$", name)):
                swept += 1
                if value != match[1].replace("m", "-") + match[2]:
                    faults.append(f"{event}: {name} is {value}")
    if swept < LEAST_SWEPT:
        faults.append(f"only {swept} values were seen on all the lines")
    print("\n".join(faults) or f"all cases and {swept} values are right")
    return bool(faults)


def judge_ways():
    lines = {way: [] for way in WAYS}
    for line in sys.stdin:
        way, rest = line.split(" ", 1)
        lines[way].append(rest)
    return any([judge(*read_decoded(lines[way])) for way in WAYS])


if __name__ == "__main__":
    sys.exit(print_definitions() if sys.argv[1] == "list" else judge_ways() if TRACED else judge(*read_trace(sys.stdin)))
