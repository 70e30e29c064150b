#!/usr/bin/env python3
"""check.py VMLINUX INDEX DEFINITION...: compare.py's checks of probedex alone, without perf.

A definition is FUNC[:LINE|%return] and at most one variable, with its members.
"""

import re
import sys

sys.dont_write_bytecode = True

import answers
import dwarf
import judge
import machine
import sample


def main(vmlinux, index, *texts):
    code = machine.Machine(dwarf.Kernel(vmlinux))
    status = 0
    for text in texts:
        function, line, returns, argument = re.fullmatch(
            r"(\w+)(?::(\d+))?(%return)?(?: (\S+))?", text).groups()
        definition = sample.Definition(text, "return" if returns else "line" if line else "entry",
                                       function, None, line and int(line), argument)
        ours = answers.ask_probedex("probedex", index, text)
        findings = judge.Comparison(code, definition, answers.Answer(0, [], ""), ours, ours).run()
        faults = [detail for kind, detail in findings if kind == judge.UNEXPLAINED]
        if faults or ours.status:
            print(text, *faults, ours.messages, *ours.lines, sep="\n")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
