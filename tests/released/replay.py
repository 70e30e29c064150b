#!/usr/bin/env python3
"""Runs pinned transcripts with the programs in $BUILD, and prints what differs as a diff.

In a transcript, "$ " starts a shell command. Its standard output follows after "> ", its
standard error after "! ", and its exit status, unless that is 0, after "= ". A transcript's
commands run in order, in a directory of their own that holds the release's indexes.

Answers must be the same byte for byte, but for what is meant to grow: --help keeps its
options, --version its form, and a JSON object its members. A trace's own events, which
nothing but probedex reads, must fetch the same at each address and with each filter, but may be
grouped and ordered in any way.
"""
import argparse
import collections
import concurrent.futures
import difflib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", HERE / "../../build")).resolve()
OPTION = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*")


def lines_of(text):
    """Unlike splitlines(), this leaves carriage returns and form feeds in their lines."""
    return text.removesuffix("\n").split("\n") if text else []


def read_transcript(path):
    """Each command, with the lines of its answer."""
    answers = {}
    for line in lines_of(path.read_text()):
        if line.startswith("$ "):
            answer = answers[line] = []
        elif line:
            answer.append(line)
    return answers


def keep_to_tracefs(transcripts, command):
    """Puts in a command's place the same with --engine tracefs."""
    for path, answers in transcripts.items():
        kept = command.replace(" --trace", " --engine tracefs --trace", 1)
        transcripts[path] = {kept if each == command else each: answer for each, answer in answers.items()}


def correct(transcripts, path):
    """Applies a file of corrections, whose head describes its form."""
    answers = {command: answer for each in transcripts.values() for command, answer in each.items()}
    for paragraph in re.split(r"\n\n+", path.read_text().strip()):
        lines = [line for line in lines_of(paragraph) if not line.startswith("#")]
        if lines and not paragraph.startswith("#"):
            sys.exit(f"{path}: no comment gives the reason for: {lines[0]}")
        if lines and not lines[0].startswith(("$ ", "- ", "~ ")):
            sys.exit(f"{path}: a correction starts with '$ ', '- ' or '~ ', not: {lines[0]}")
        for block in re.split(r"\n(?=[$~-] )", "\n".join(lines)) if lines else []:
            head, *rest = lines_of(block)
            if head in answers:
                answers[head][:] = rest
            elif head.startswith("~") and "$" + head[1:] in answers:
                keep_to_tracefs(transcripts, "$" + head[1:])
            elif head.startswith(("$", "~")):
                sys.exit(f"{path}: no transcript has: {head}")
            elif len(rest) != 1 or not rest[0].startswith("+"):
                sys.exit(f"{path}: one '+' line must follow: {head}")
            elif not reword(answers.values(), head[2:], rest[0][2:]):
                sys.exit(f"{path}: no answer has: {head[2:]}")


def reword(answers, old, new):
    holders = [answer for answer in answers if any(old in line for line in answer)]
    for answer in holders:
        answer[:] = [line.replace(old, new) for line in answer]
    return holders


def marked(mark, data, directory):
    text = data.decode(errors="backslashreplace").replace(str(directory), "$PWD").replace("\r", "\\r")
    text = re.sub(r"\b(probedex_(?:trace_|bpf_)?)\d+", r"\1PID", text)
    text = re.sub(r"(?<=a BPF program of )\d+", "N", text)
    lines = [f"{mark} {line}" if line else mark for line in lines_of(text)]
    return lines + ["\\ no newline"] if text and not text.endswith("\n") else lines


def ask(command, directory):
    environment = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    environment.update(PATH=f"{BUILD}:{os.environ['PATH']}", LC_ALL="C", HOME=str(directory),
                       PROBEDEX_SYSROOT=str(directory / "root"))
    done = subprocess.run(["sh", "-c", command[2:]], cwd=directory, env=environment, timeout=120,
                          stdin=subprocess.DEVNULL, capture_output=True)
    return (marked(">", done.stdout, directory) + marked("!", done.stderr, directory) +
            ([f"= {done.returncode}"] if done.returncode else []))


def run(release, transcripts):
    """Today's answers to the transcripts' commands."""
    with tempfile.TemporaryDirectory() as name:
        start = Path(name).resolve() / "start"
        (start / "src/fs").mkdir(parents=True)
        shutil.copy(release / "open.c.txt", start / "src/fs/open.c")
        for dump in release.glob("indexes/*.sql"):
            subprocess.run(["sqlite3", "-bail", "-cmd", "PRAGMA synchronous = OFF", start / f"{dump.stem}.db"],
                           input=dump.read_bytes(), check=True)

        def run_one(path):
            directory = shutil.copytree(start, start.with_name(path.name))
            return {command: ask(command, directory) for command in transcripts[path]}

        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            return dict(zip(transcripts, pool.map(run_one, transcripts)))


def without_additions(old, new):
    """A JSON value, less the members that the old one did not have."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: without_additions(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(without_additions, old, new))
    return new


def same_line(old, new):
    if old == new or not (old.startswith('> {"kind"') and new.startswith("> {")):
        return old == new
    try:
        before, after = json.loads(old[2:]), json.loads(new[2:])
    except ValueError:
        return False
    kept = without_additions(before, after)
    return kept != after and json.dumps(kept) == json.dumps(before)


def with_plan_summed_up(lines):
    """An answer in which the lines of `--trace -n` give way to what is fetched at each address."""
    fetched, rest = collections.defaultdict(set), []
    for line, following in zip(lines, lines[1:] + [""]):
        if re.match(r"> [pr]\d*:probedex_trace_PID/", line):
            kind, place, *fields = line[2:].split(" ")
            where = following[2:] if following.startswith("> # filter: ") else ""
            fetched[kind.split(":")[0], place, where] |= {
                re.sub(r"^__\d+=", "", field) for field in fields if not re.match(r"__\d+=\\0:|__probe=", field)}
        elif not (fetched and line.startswith("> # filter: ")):
            rest.append(line)
    return [" ".join([">", *probe, *sorted(fields)]) for probe, fields in sorted(fetched.items())] + rest


def same_lines(old, new):
    old, new = with_plan_summed_up(old), with_plan_summed_up(new)
    return len(old) == len(new) and all(map(same_line, old, new))


def holds(command, old, new):
    if re.fullmatch(r"\$ \S+ (-h|--help)", command):
        return (all(line.startswith(">") for line in new) and
                set(OPTION.findall("\n".join(old))) <= set(OPTION.findall("\n".join(new))))
    if re.fullmatch(r"\$ \S+ --version", command):
        old, new = ([re.sub(r"\d+(\.\d+)+", "N", line) for line in answer] for answer in (old, new))
        return old == new[:len(old)] and all(line.startswith(">") for line in new)
    return same_lines(old, new)


def check(release, names, whole):
    """Prints the differences, and returns the numbers of commands run and of those that differ."""
    transcripts = {path: read_transcript(path) for path in sorted(release.glob("transcripts/*.txt"))}
    correct(transcripts, release / "corrections")
    chosen = {path: each for path, each in transcripts.items() if not names or path.stem in names}
    differing = 0
    for path, answers in run(release, chosen).items():
        for command, new in answers.items():
            old = chosen[path][command]
            if holds(command, old, new):
                continue
            differing += 1
            if whole:
                print(command, *new, sep="\n")
            else:
                hunks = list(difflib.unified_diff(old, new, lineterm="", n=1))[2:]
                print(f"--- {path.relative_to(HERE)}", f" {command}", *hunks, "", sep="\n")
    return sum(map(len, chosen.values())), differing


def record(release):
    """Fills in transcripts that hold only commands. A repeated one is numbered, for corrections."""
    seen = collections.Counter()
    transcripts = {}
    for path in sorted(release.glob("transcripts/*.txt")):
        transcripts[path] = []
        for command in lines_of(path.read_text()):
            seen[command] += 1
            transcripts[path].append(f"$ {command}" + (f" # {seen[command]}" if seen[command] > 1 else ""))
    for path, answers in run(release, transcripts).items():
        path.write_text("\n".join("\n".join([command, *answer, ""]) for command, answer in answers.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="TRANSCRIPT", help="such as where; the default is all")
    parser.add_argument("--whole", action="store_true", help="print each new answer as corrections takes it")
    parser.add_argument("--record", type=Path, metavar="DIRECTORY", help="what the script pin runs")
    options = parser.parse_args()
    if not (BUILD / "probedex").exists():
        parser.error(f"{BUILD} has no probedex; run make, or set BUILD")
    if options.record:
        return record(options.record)
    if unknown := set(options.names) - {path.stem for path in HERE.glob("*/transcripts/*.txt")}:
        parser.error(f"no transcript {min(unknown)}")
    counts = [check(path.parent, options.names, options.whole) for path in sorted(HERE.glob("*/transcripts"))]
    total, differing = map(sum, zip(*counts))
    print(f"{differing} of {total} answers differ", file=sys.stderr)
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
