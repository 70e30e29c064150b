#!/usr/bin/env python3
"""Compares a release with today's programs on a seeded sample of a real x86-64 kernel.

The release's answers on its own index are the standard. They are compared with those of today's
probedex on that index and, given an index by today's indexer, with those of both on that one.

What the release answered must be the same, in the sense of replay.py. What it refused must be
refused with the same status, or else be answered. A few lines and inlined functions may have other
sites, since the release probed some on paths that do not run them; tests/lines/ checks those.
Where the release took another file's static for a name, any answer passes.
"""
import argparse
import collections
import concurrent.futures
import difflib
import json
import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

from replay import marked, promised, same_lines

# The index cannot list a struct's members, so these are the chains that are tried.
MEMBERS = {
    "struct file*": ["f_flags", "f_inode->i_ino", "f_path.dentry->d_name.name:string", "f_op->read"],
    "struct inode*": ["i_mode", "i_sb->s_id", "i_mapping->nrpages", "i_count"],
    "struct dentry*": ["d_name.len", "d_parent->d_name.name:string", "d_iname[3]"],
    "struct task_struct*": ["pid", "comm:string", "mm->pgd", "in_execve", "se.vruntime"],
    "struct sk_buff*": ["len", "pkt_type", "protocol", "dev->name", "cb:x8[4]"],
    "struct sock*": ["__sk_common.skc_dport", "sk_socket->state", "sk_err:u"],
    "struct net_device*": ["name", "ifindex", "dev_addr[0]"],
    "struct device*": ["kobj.name:string", "parent->driver->name", "offline"],
    "struct page*": ["flags", "_refcount.counter"],
    "struct list_head*": ["next", "prev->next->prev"],
}
SHOWN = 20
MOST_RESITED = 0.01

Answer = collections.namedtuple("Answer", "status out messages")
Place = collections.namedtuple("Place", "module point variables")


class Tool:
    """One build's probedex, on one index."""

    def __init__(self, build, index):
        self.command = [str(build.resolve() / "probedex"), "-i", str(index.resolve())]

    def ask(self, words, text=""):
        done = subprocess.run([*self.command, *words], input=text.encode(), capture_output=True, cwd="/",
                              env={**os.environ, "PROBEDEX_SYSROOT": "/nonexistent"}, timeout=1200)
        index = self.command[-1]
        out = re.sub(rb"\b(probedex_(?:trace_|bpf_)?)\d+", rb"\1PID", done.stdout)
        return Answer(done.returncode, marked(">", out, index), marked("!", done.stderr, index))

    def must_answer(self, words, text="", statuses=(0,)):
        answer = self.ask(words, text)
        if answer.status not in statuses:
            sys.exit("\n".join([f"{shlex.join(self.command + words[:3])[:200]} ended with {answer.status}",
                                *answer.messages[-20:]]))
        return answer

    def rows(self, select):
        return [tuple(json.loads(line[2:])["columns"].values())
                for line in self.must_answer(["--json", "--sql", select]).out]

    def batch(self, options, definitions):
        """An answer for each definition. A marker after each one divides the output."""
        whole = self.must_answer([*options, "--batch", "-"],
                                 "".join(f"{each}\nend:of_answer=schedule\n" for each in definitions), (0, 1))
        outs, messages = [[]], collections.defaultdict(list)
        for line in whole.out:
            if "p:end/of_answer " in line:
                outs.append([])
            elif not line.startswith(('> {"kind":"warning"', '> {"kind":"done"')):
                outs[-1].append(re.sub(r'^(> {"kind":"error","code":"\w+").*', r"\1}", line))
        for line in whole.messages:
            if found := re.match(r"! probedex: stdin:(\d+): (.*)", line):
                messages[int(found[1]) // 2].append(f"! {found[2]}")
        if len(outs) != len(definitions) + 1:
            sys.exit(f"{self.command[0]} answered {len(outs) - 1} of {len(definitions)} lines of a batch")
        return [Answer(int(not out or '"kind":"error"' in out[-1]), out, messages[number])
                for number, out in enumerate(outs[:-1])]


def sample_places(tool, generator, count):
    """Points of each kind, and (module, SYMBOL+OFFSET) for --addr, from seeded functions."""
    functions = tool.rows("SELECT subprogram_id, module, name, symbol, address, size, line FROM subprograms "
                          "WHERE refusal IS NULL OR subprogram_id % 5 = 0")
    in_kernel = [row for row in functions if row[1] == "vmlinux"]
    chosen = sorted({generator.choice(generator.choice([functions, in_kernel])) for _ in range(count // 3)},
                    key=lambda row: row[0])

    def by_subprogram(columns, table):
        rows = collections.defaultdict(list)
        for first in range(0, len(chosen), 2000):
            ids = ",".join(str(row[0]) for row in chosen[first:first + 2000])
            for key, *rest in tool.rows(f"SELECT subprogram_id, {columns} FROM {table} AND subprogram_id IN ({ids})"):
                rows[key].append(rest)
        return rows

    lines = by_subprogram("file, line, address", "lines WHERE is_statement")
    variables = by_subprogram("scope, function, file, name, type",
                              "variables WHERE name NOT NULL AND function NOT NULL AND type NOT NULL")

    # What is inlined all over the kernel is slow to resolve, and then refused for its many sites.
    spread = collections.Counter(point for key in lines for point in
                                 {f"{row[0]}:{row[1]}" for row in lines[key]} | {row[1] for row in variables[key]})
    places, addresses = [], []
    while len(places) < count:
        key, module, name, symbol, start, size, first_line = generator.choice(chosen)
        if not (lines[key] and name and symbol):
            continue
        file, line, address = generator.choice(lines[key])
        offset = address - start if 0 <= address - start < size else 0
        known = [row[3:] for row in variables[key] if row[0] == 0]
        inlined = [row for row in variables[key] if row[0]]
        kind = generator.choice(["entry", "return", "offset", "line", "file", "file", "inlined", "inlined"])
        point = {"return": f"{name}%return", "offset": f"{symbol}+{offset}", "file": f"{file}:{line}",
                 "line": f"{name}:{generator.randrange(12)}"}.get(kind, name)
        if kind == "line" and first_line and 0 <= line - first_line < 300:
            point = f"{name}:{line - first_line}"
        if kind == "inlined" and inlined:
            scope, point = generator.choice(inlined)[:2]
            known = [row[3:] for row in inlined if row[0] == scope]
        if spread[point] <= 1 + len(chosen) // 1000:
            places.append(Place(module, point, known))
            addresses.append((module, f"{symbol}+{offset:#x}"))
    return places, addresses


def sample_arguments(generator, place):
    chains = [f"{name}->{member}" for name, kind in place.variables
              for member in MEMBERS.get(kind.removeprefix("const "), [])]
    if chains and generator.random() < 0.7:
        return " ".join(generator.sample(chains, 2))
    if place.variables and generator.random() < 0.3:
        name, kind = generator.choice(place.variables)
        forms = ["{}:string", "{}[1]"] if kind.endswith("char*") else ["*{}", "{}"] if "*" in kind else ["{}", "{}:x"]
        return generator.choice(forms).format(name)
    return generator.choice(["$params", "$retval" if place.point.endswith("%return") else "$vars"])


def sample(tool, seed, count):
    """Definitions for --batch, and the arguments of single commands."""
    generator = random.Random(seed)
    places, addresses = sample_places(tool, generator, count)
    definitions = [f"{place.point} {sample_arguments(generator, place)}" for place in places]

    def within(module):
        return [] if module == "vmlinux" else ["-m", module]

    commands = [["-F", "*"]]
    for place, definition, (module, address) in zip(places[:count // 10], definitions, addresses):
        options = generator.choice([[], [], ["--range"], ["--trace"], ["--json"], ["--json", "--range"]])
        if "+" in place.point and generator.random() < 0.3:
            options = ["--externs"]
        commands.append([*within(place.module), *options, "-V", place.point])
        commands.append([*within(place.module), "--trace", "-n", definition])
        commands.append([*within(module), *generator.choice([[], ["--json"]]), "--addr", address])
        if re.fullmatch(r"\w+", place.point):
            commands.append([*within(place.module), "-L", place.point])
    return definitions, commands


def answers(tool, definitions, commands):
    """By the command that gives each one alone."""
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        batches = {options: pool.submit(tool.batch, options, definitions) for options in [(), ("--json",)]}
        found = dict(zip(map(shlex.join, commands), pool.map(tool.ask, commands)))
    for options, batch in batches.items():
        found.update(zip((shlex.join([*options, "-D", each]) for each in definitions), batch.result()))
    return found


def without_marks(answer):
    """The field that marks unsure hits is new."""
    return answer._replace(out=[re.sub(r" unsure=\\+[01]:u8", "", line) for line in answer.out])


def without_calls(command, answer):
    """-L now has each line's calls after its number, and lines without a number for other calls and labels."""
    if " -L " not in f" {command}":
        return answer
    return answer._replace(out=[re.sub(r" *\t.*", "", line) for line in answer.out if not re.fullmatch(r"> +(\w+:|\t.*)", line)])


def is_resited(command, old, new):
    """Whether a point that is no offset or return has other places or copies than it had, or has none left."""
    def places(answer):
        return re.findall(r'[\w.]+\+\d+|"inline_chain":\[.*?\]', " ".join(answer.out))

    if re.search(r"%return|\+\d|--addr|-F", command) or old.status:
        return False
    if new.status:
        return "cannot be probed" in " ".join(new.messages)
    return places(old) != places(new)


def verdict(command, old, new):
    if old == new:
        return "same"
    if old.status and not new.status:
        return "now answered"
    if any("is not in scope here; it is the static of" in message for message in old.messages):
        return "another file's static"
    old, new = without_calls(command, old), without_calls(command, without_marks(new))
    if old.status == new.status and (
            old.status or same_lines(promised(f" {command}", old.out), promised(f" {command}", new.out))):
        return "same result"
    return "other sites" if is_resited(command, old, new) else "DIFFERENT"


def compare(title, standard, found, exact):
    """Prints the first differences and a tally, and returns whether all is well."""
    tally, failures = collections.Counter(), 0
    for command, old in standard.items():
        judged = verdict(command, old, found[command])
        tally[judged] += 1
        if judged == "DIFFERENT" or (exact and judged != "same"):
            failures += 1
            if failures <= SHOWN:
                texts = ([*each.out, *each.messages, f"= {each.status}"] for each in (old, found[command]))
                hunks = list(difflib.unified_diff(*texts, lineterm="", n=1))[2:2 + SHOWN]
                print(f"--- {judged}: probedex {command}", *hunks, "", sep="\n")
    print(f"{title}:", ", ".join(f"{number} {judged}" for judged, number in tally.most_common()), flush=True)
    return not failures and tally["other sites"] <= MOST_RESITED * len(standard)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ["old_build", "new_build", "old_index"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("new_index", type=Path, nargs="?")
    parser.add_argument("--points", type=int, default=10000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--exact", action="store_true", help="allow no difference at all")
    options = parser.parse_args()

    release = Tool(options.old_build, options.old_index)
    questions = sample(release, options.seed, options.points)
    standard = answers(release, *questions)
    for option in ["-D", "-V", "-n", "--addr", "-L"]:
        statuses = [answer.status for command, answer in standard.items() if option in command.split()]
        print(f"the release answers {statuses.count(0)} of {len(statuses)} with {option}", flush=True)
        if statuses.count(0) * 2 <= len(statuses):
            sys.exit("that is too few for a comparison")

    pairs = {"new probedex, old index": Tool(options.new_build, options.old_index)}
    if options.new_index:
        pairs["new probedex, new index"] = Tool(options.new_build, options.new_index)
        pairs["old probedex, new index"] = Tool(options.old_build, options.new_index)
    passed = []
    for title, tool in pairs.items():
        tool.must_answer(["--check"])
        passed.append(compare(title, standard, answers(tool, *questions), options.exact))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
