#!/usr/bin/env python3
"""Compares probedex with `perf probe -k` on a seeded sample of definitions for x86-64.

Each difference is sorted into a kind; README.md here lists them. Each site and value of probedex's
is checked against the DWARF too, whether or not perf agrees. Anything unexplained fails the run.
"""

import argparse
import collections
import sys

sys.dont_write_bytecode = True

import answers
import dwarf
import judge
import machine
import sample


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vmlinux")
    parser.add_argument("index")
    parser.add_argument("-n", "--count", type=int, default=36, help="definitions to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", metavar="DIR", help="keep perf's answers here")
    parser.add_argument("--probedex", default="probedex", metavar="PROGRAM")
    parser.add_argument("--only", metavar="TEXT", help="judge only definitions that contain this")
    parser.add_argument("--show", action="append", default=[], metavar="KIND",
                        help="print both answers for each difference of this kind")
    return parser.parse_args()


def show(definition, findings, perf, ours):
    print(f"{definition.text}  ({definition.file})")
    for kind, detail in findings:
        print(f"  {kind}: {detail}")
    for tool, answer in (("perf", perf), ("probedex", ours)):
        for line in answer.messages.splitlines() + answer.lines:
            print(f"    {tool}: {line}")


def main():
    options = parse_options()
    kernel = dwarf.Kernel(options.vmlinux)
    code = machine.Machine(kernel)
    kinds, totals = collections.Counter(), collections.Counter()
    for definition in sample.draw(kernel, options.count, options.seed):
        if options.only and options.only not in definition.text:
            continue
        perf = answers.ask_perf(kernel, options.cache, definition.text)
        places = ours = answers.ask_probedex(options.probedex, options.index, definition.text)
        if ours.status not in (0, 1):
            sys.exit(f"{definition.text}: probedex ended with {ours.status}: {ours.messages}")
        if ours.status:
            places = answers.ask_probedex(options.probedex, options.index,
                                          definition.text.split()[0])
        findings = judge.Comparison(code, definition, perf, ours, places).run()
        kinds.update({kind for kind, _ in findings})
        totals.update({"definitions": 1, f"  {definition.form}": 1,
                       "answered by perf": not perf.status,
                       "answered by probedex": not ours.status,
                       "probes of probedex checked": len(ours.lines),
                       "answered alike": not findings and not ours.status,
                       "refused by both": bool(perf.status and ours.status)})
        shown = [f for f in findings if f[0] in (judge.UNEXPLAINED, *options.show)]
        if shown:
            show(definition, shown, perf, ours)
    for name, count in (*sorted(totals.items(), key=lambda item: item[0][0] == " "),
                        *kinds.most_common()):
        print(f"{count:6} {name}")
    return 1 if kinds[judge.UNEXPLAINED] or not totals else 0


if __name__ == "__main__":
    sys.exit(main())
