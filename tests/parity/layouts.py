#!/usr/bin/env python3
"""layouts.py VMLINUX INDEX COUNT: compares --type with pahole, on a seeded sample of structs and unions.

Both tools' text is reduced to the same facts: each member's name, place and size, the holes
between the outermost members, and the whole size.
"""
import random
import re
import subprocess
import sys


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def definitions(text):
    """Each struct's or union's name, with its lines from the first member on."""
    return [(name, body.splitlines()) for name, body in re.findall(r"^(?:struct|union) (\w+) \{.*\n((?:(?!\}).*\n)*\}.*)", text, re.M)]


def member(code):
    """A declaration's name, which may be empty, and its bits if it is a bitfield."""
    code = re.sub(r" *__attribute__\(\(.*\)\)|\[\d*\]", "", code)
    pointer, plain = re.search(r"\( *\*[* ]*(?:const )?(\w+)\)", code), re.search(r"(\w*)(?::(\d+))?$", code)
    return (pointer[1], None) if pointer else plain.groups()


def bits_in(text):
    return sum(int(count) * (8 if unit == "byte" else 1) for count, unit in re.findall(r"(\d+) (byte|bit)", text))


def facts(lines, hole):
    members = []
    for line in lines:
        if found := re.match(r"\s+(.*); +/\* +(\d+)(?:: ?(\d+))? +(\d+)", line):
            name, bits = member(found[1])
            members.append((name, 8 * int(found[2]) + int(found[3] or 0), int(bits) if bits else 8 * int(found[4])))
    return members, sum(bits_in(line) for line in lines if re.match(hole, line))


def main(vmlinux, index, count):
    theirs = definitions(output("pahole", "-F", "btf", vmlinux))
    sizes = {(name, int(size)) for name, size, _ in map(str.split, output("pahole", "-F", "btf", "--sizes", vmlinux).splitlines())}

    # A struct that is local to a function has no name in an index.
    known = {name for letter in "_abcdefghijklmnopqrstuvwxyz" for name in output("probedex", "-i", index, "--complete", f"type={letter}").split()}
    sample = random.Random(1).sample([each for each in theirs if each[0] in known], int(count))
    ours = definitions(output("probedex", "-q", "-i", index, *(f"--type={name}" for name, _ in sample)))
    wrong = members = 0
    for name, lines in sample:
        expected = facts(lines, r"\t/\* XXX \d+ \w+ hole")
        answers = [facts(own, r"    /\* hole") for tag, own in ours if tag == name and (name, bits_in(own[-1]) // 8) in sizes]
        if expected not in answers:
            print(f"{name}: pahole has {expected}, and probedex {answers}")
            wrong += 1
        members += len(expected[0])
    print(f"{len(sample) - wrong} of {len(sample)} layouts agree, with {members} members")
    return wrong > 0 or members < len(sample)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
