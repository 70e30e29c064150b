#!/usr/bin/env python3
"""Counts false and missed line hits in the program of generate.py, in the current directory.

gcov says which lines each round runs, in a build without optimisation. qemu-user says which
instructions each round runs in the optimised build, and so which of the probes of `probedex -D`
fire. Each pair of a line and a round counts once, and the counts of all the seeds are added up.

It prints a line of counts for probes that use their lead-ins, as those of a trace do, and one for
added events that read a value, which cannot.
"""
import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.dont_write_bytecode = True

from generate import DRIVER, ROUNDS, program

KERNEL_FLAGS = ["-O2", "-g", "-ffreestanding", "-nostdlib", "-static", "-fno-pic", "-fno-stack-protector",
                "-fno-asynchronous-unwind-tables", "-fno-strict-aliasing", "-fno-strict-overflow",
                "-fno-delete-null-pointer-checks", "-mgeneral-regs-only", "-Wl,--build-id"]


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def lines_run():
    """For each round, the lines that gcov counts."""
    output_of("gcc", "-w", "-O0", "-Dalways_inline=noinline", "--coverage", "-c", "work.c")
    output_of("gcc", "-w", "--coverage", "-DCOUNTED", "-o", "counted", "work.o", "driver.c")
    for number in range(ROUNDS):
        Path("work.gcda").unlink(missing_ok=True)
        output_of("./counted", str(number))
        (counts,) = json.loads(output_of("gcov", "--json-format", "--stdout", "work.c"))["files"]
        yield {line["line_number"]: line["count"] for line in counts["lines"]}


def addresses_run(arch, start):
    """For each round, the addresses of its instructions."""
    stepping = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
    output_of(f"qemu-{arch}", "-d", "exec,nochain", "-D", "executed", "./program", env=os.environ | stepping)
    rounds = [set()]
    for text in re.findall(r"^Trace.*?\[\w+/(\w+)/", Path("executed").read_text(), re.M):
        if int(text, 16) == start:
            rounds.append(set())
        rounds[-1].add(int(text, 16))
    assert len(rounds) == ROUNDS + 1
    return rounds[1:]


def probes_of(lines, uses_lead_ins, symbols):
    """For each line that has probes, the address of each and whether its hits are marked."""
    definitions = "".join(f"line{line}=work.c:{line} {'' if uses_lead_ins else '$stack'}\n" for line in lines)
    answer = subprocess.run(["probedex", "-q", "--json", "-i", "index", "--batch", "-"], input=definitions,
                            capture_output=True, text=True)
    assert all("has no code" in error for error in answer.stderr.splitlines()), answer.stderr
    probes = defaultdict(list)
    for probe in map(json.loads, answer.stdout.splitlines()):
        if probe["kind"] != "probe":
            continue
        symbol, offset = probe["place"].split("+")
        address, marked = symbols[symbol] + int(offset), "unsure" in probe
        if uses_lead_ins and "lead_in" in probe:
            address, marked = address - probe["lead_in"], False
        probes[int(probe["event"].removeprefix("line"))].append((address, marked))
    return probes


def verdict(ran, marks):
    """`marks` has an item for each probe of the line that fired."""
    if not marks:
        return "missed" if ran else None
    if all(marks):
        return "marked_right" if ran else "marked_false"
    return "right" if ran else "false"


def measure(seed, options, totals):
    compiler, source = options.compiler, program(seed, options.functions)
    Path("work.c").write_text(source)
    Path("driver.c").write_text(DRIVER)
    output_of(compiler[0], "-w", *KERNEL_FLAGS, *compiler[1:], f"-DROUNDS={ROUNDS}", "-o", "program", "work.c", "driver.c")
    output_of("llvm-objcopy", *(["--only-keep-debug"] if options.without_code else []), "program", "indexed")
    output_of("probedex-index", "-q", "-o", "index", "indexed")
    symbols = {name: int(address, 16) for address, _, name in map(str.split, output_of("llvm-nm", "program").splitlines())}
    arch = "aarch64" if "aarch64" in " ".join(compiler) else "x86_64"
    rounds = list(zip(lines_run(), addresses_run(arch, symbols["run_round"])))

    # gcov has no count for some lines, and those of a brace, a label or a function's head say little.
    text = source.splitlines()
    lines = [line for line in rounds[0][0] if re.match(r"\t.*(;|\) \{)$", text[line - 1])]
    for name in "bare", "values":
        probes, counts = probes_of(lines, name == "bare", symbols), totals[name]
        for number, (counted, addresses) in enumerate(rounds):
            for line in lines:
                if line not in probes:
                    counts["refused"] += counted[line] > 0
                    continue
                kind = verdict(counted[line], [marked for address, marked in probes[line] if address in addresses])
                counts[kind] += 1
                if options.verbose and kind not in (None, "right"):
                    print(name, kind, f"work.c:{line}", text[line - 1].strip(), f"in round {number}", sep="\t")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-v", "--verbose", action="store_true", help="list the pairs that are marked or wrong")
    parser.add_argument("--seeds", type=int, default=1, help="use the seeds from 1 to this")
    parser.add_argument("--functions", type=int, default=60, help="how many each program has")
    parser.add_argument("--without-code", action="store_true", help="index a file that has only debug information")
    parser.add_argument("compiler", nargs=argparse.REMAINDER, help="the compiler and any more flags")
    options, totals = parser.parse_args(), defaultdict(Counter)
    for seed in range(1, options.seeds + 1):
        measure(seed, options, totals)
    for name, counts in totals.items():
        print(name, *(f"{kind}={counts[kind]}" for kind in ("right", "false", "marked_right", "marked_false", "missed", "refused")))


if __name__ == "__main__":
    main()
