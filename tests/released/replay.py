#!/usr/bin/env python3
"""Runs pinned transcripts with the programs in $BUILD, and prints what differs as a diff.

README.md describes the transcripts, what is pinned, and how to correct an answer.
"""
import argparse
import collections
import concurrent.futures
import difflib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", HERE / "../../build")).resolve()
OPTION = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*")
PLAN = re.compile(r" --(trace|step|watch)\b")
DRY_RUN = re.compile(r" (-na?|--dry-run)( |$)")
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")
JSON_REMARK = re.compile(r'> {"kind":"(warning|note)"')
JSON_WORDS = re.compile(r'"(message|unavailable)":"(?:[^"\\]|\\.)*"')
VARIABLE_REASON = re.compile(r"(?<=\w)\t\(.*\)$")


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


def read_corrections(path):
    """The blocks of a file of corrections. Each is a list of lines."""
    text = path.read_text()
    if not text.startswith("#"):
        sys.exit(f"{path}: it must start with a comment that gives the reason")
    blocks = []
    for line in lines_of(text):
        if line.startswith(("$ ", "- ", "~ ")):
            blocks.append([line])
        elif not line or line.startswith("#"):
            continue
        elif blocks:
            blocks[-1].append(line)
        else:
            sys.exit(f"{path}: a correction starts with '$ ', '- ' or '~ ', not: {line}")
    return blocks


def replace_words(answers, path, head, rest):
    if len(rest) != 1 or not rest[0].startswith("+"):
        sys.exit(f"{path}: one '+' line must follow: {head}")
    old, new = head[2:], rest[0][2:]
    holders = [answer for answer in answers.values() if any(old in line for line in answer)]
    if not holders:
        sys.exit(f"{path}: no answer has: {old}")
    for answer in holders:
        answer[:] = [line.replace(old, new) for line in answer]


def respell(transcripts, path, head, rest):
    """Takes an upgrade step in each command that a regular expression matches. Its answer stays."""
    if len(rest) != 1 or not rest[0].startswith("+"):
        sys.exit(f"{path}: one '+' line must follow: {head}")
    if not any(re.search(head[2:], command) for each in transcripts.values() for command in each):
        sys.exit(f"{path}: no command matches: {head[2:]}")
    for name, each in transcripts.items():
        transcripts[name] = {re.sub(head[2:], rest[0][2:], command): answer for command, answer in each.items()}


def correct(transcripts, release):
    """Applies a release's corrections. Whole answers come last."""
    answers = {command: answer for each in transcripts.values() for command, answer in each.items()}
    whole = {}
    for path in sorted(release.glob("corrections/*.txt")):
        for head, *rest in read_corrections(path):
            if head.startswith("- "):
                replace_words(answers, path, head, rest)
            elif head.startswith("~ "):
                respell(transcripts, path, head, rest)
            elif head not in answers:
                sys.exit(f"{path}: no transcript has: {head}")
            elif head in whole:
                sys.exit(f"{path}: {whole[head][0].name} corrects this too, so keep one of them: {head}")
            else:
                whole[head] = path, rest
    for command, (_, answer) in whole.items():
        answers[command][:] = answer


def marked(mark, data, directory):
    text = data.decode(errors="backslashreplace").replace(str(directory), "$PWD").replace("\r", "\\r")
    lines = [f"{mark} {line}" if line else mark for line in lines_of(text)]
    return lines + ["\\ no newline"] if text and not text.endswith("\n") else lines


def is_plan(command):
    """Whether it is a trace with -n, which has no JSON either."""
    return PLAN.search(command) and DRY_RUN.search(command)


def promised(command, lines):
    """The lines of a command's standard output, less what the manual does not promise."""
    if is_plan(command):
        return []
    lines = [JSON_WORDS.sub(r'"\1":"..."', line) for line in lines if not JSON_REMARK.match(line)]
    return [VARIABLE_REASON.sub("\t(...)", line) for line in lines]


def execute(command, directory):
    environment = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    environment.update(PATH=f"{BUILD}:{os.environ['PATH']}", LD_LIBRARY_PATH=str(BUILD), LC_ALL="C",
                       HOME=str(directory), PROBEDEX_SYSROOT=str(directory / "root"))
    return subprocess.run(["sh", "-c", command], cwd=directory, env=environment, timeout=120,
                          stdin=subprocess.DEVNULL, capture_output=True)


def error_codes(command, directory):
    """The codes of a command that has failed, which it tells when it runs again with --json."""
    if not command.startswith("probedex ") or " --json" in command or is_plan(command):
        return []
    done = execute(command.replace("probedex", "probedex --json", 1), directory)
    return re.findall(r'^{"kind":"error","code":"(\w+)"', done.stdout.decode(errors="replace"), re.MULTILINE)


def ask(command, directory):
    done = execute(command[2:], directory)
    answer = promised(command, marked(">", done.stdout, directory))
    # A sanitizer ends a program with the same status as a refusal does.
    answer += [line for line in marked("!", done.stderr, directory) if SANITIZER_REPORT.search(line)]
    if done.returncode:
        answer.append(" ".join(["=", str(done.returncode), *error_codes(command[2:], directory)]))
    return answer


def build_client(directory):
    """Compiles a release's program with that release's header, and links it to today's library."""
    compiler = shlex.split((BUILD / "flags").read_text())
    subprocess.run([*compiler, "-w", "-O0", "-I.", "-o", "client", "client.c", BUILD / "libprobedex.so.1"],
                   cwd=directory, check=True)


def run(release, transcripts):
    """Today's answers to the transcripts' commands."""
    with tempfile.TemporaryDirectory() as name:
        start = Path(name).resolve() / "start"
        start.mkdir()
        for kept in release.glob("files/**/*.txt"):
            copy = start / kept.relative_to(release / "files").with_suffix("")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(kept, copy)
        if (start / "client.c").exists():
            build_client(start)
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


def same_lines(old, new):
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
    correct(transcripts, release)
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
    parser.add_argument("--whole", action="store_true", help="print each new answer as a correction")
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
