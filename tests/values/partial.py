#!/usr/bin/env python3
"""Judges a trace of a build that may lack any value, but must have none wrong.

It reads what cases.py does, and prints the right values that it saw, one to a line.
"""
import re
import sys

from cases import read_cases, read_trace


def main():
    hits, _ = read_trace(sys.stdin)
    faults, seen = [], set()
    for number, (_, definition, expected) in enumerate(read_cases()):
        for hit in hits[f"case{number}"]:
            if any(hit.items() <= wanted.items() for wanted in expected):
                seen |= {f"{definition.split()[0]} {name}={value}" for name, value in hit.items()}
            else:
                faults.append(f"{definition}: {hit} is none of {expected}")
    for event, event_hits in hits.items():
        for name, value in (field for hit in event_hits for field in hit.items()):
            if event.startswith("line") and (match := re.search(r"_(m?)(\d+)$", name)):
                seen.add(f"lines {name}={value}")
                if int(value) != int(match[2]) * (-1 if match[1] else 1):
                    faults.append(f"{event}: {name} is {value}")
    print(*sorted(seen), sep="\n")
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
