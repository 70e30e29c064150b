#!/usr/bin/env python3
"""judge.py list|judge TABLE KERNEL [GLOB...]

`list` prints the names of the failures that the table has for a kernel. `judge` reads what
tests/why/run's guest printed of them. It fails if an answer is sure and wrong, or if fewer than 90%
have the right function, or fewer than 80% the right condition.
"""
import fnmatch
import json
import sys

EITHER = " || || "
CAUSES = {"EINTR": "signal", "ENOSYS": "no_such_call", "EPERM": "seccomp"}


def rows_for(table, kernel, globs):
    serving = {"6.12": {"6.12", "6.12-x86"}, "6.12-arm64": {"6.12"}}.get(kernel, {kernel}) | {"*"}
    rows = {}
    for line in open(table):
        if line.startswith("#"):
            continue
        row = dict(zip("name subject kernels call error function condition words".split(), line.rstrip("\n").split("\t")))
        if serving & set(row["kernels"].split(",")) and any(fnmatch.fnmatch(row["name"], glob) for glob in globs or ["*"]):
            rows[row["name"]] = row
    return rows


def read_answers(lines):
    """For each name, its objects by kind. Also the seconds that they took, and what else was said."""
    answers, times, rest = {}, [], []
    for line in lines:
        if line.startswith("== "):
            _, name, time = line.split()
            answers[name] = own = {}
            times.append(float(time))
        elif line.startswith("{"):
            found = json.loads(line)
            own[found["kind"]] = found
        elif "WARNING:" in line or "BUG:" in line or "Call Trace" in line:
            rest.append(line)
    return answers, times[-1] - times[0], rest


def is_function(origin, wanted):
    """A system call without parameters has its entry's name on arm64."""
    return origin == wanted or origin == wanted.replace("__do_sys_", "__arm64_sys_")


def judge(row, answer):
    """Whether the function, the condition and the words are right, and whether the answer is sure."""
    failure, decision = answer.get("failure"), answer.get("decision", {})
    if not failure:
        return False, False, row["words"] == "-", False
    has_words = row["words"] == "-" or any(row["words"] in words for words in failure["words"])
    if failure["error"] != "-" + row["error"]:
        return False, False, has_words, False
    if row["function"] == "-":
        is_right = failure["cause"] == CAUSES.get(row["error"])
        return is_right, is_right, has_words, failure["cause"] != "returned"
    has_function = any(is_function(failure["origin"], function) for function in row["function"].split(EITHER))
    condition = decision.get("condition") or {}
    quoted = [decision.get("text"), condition.get("text"), decision.get("statement"), condition.get("outcome")]
    has_condition = has_function and any(
        piece in text for piece in row["condition"].split(EITHER) for text in quoted if isinstance(text, str)
    )
    return has_function, has_condition, has_words, failure["certain"]


def main(verb, table, kernel, *globs):
    rows = rows_for(table, kernel, globs)
    if verb == "list":
        print("\n".join(rows))
        return not rows
    answers, seconds, complaints = read_answers(sys.stdin)
    verdicts = {name: judge(row, answers.get(name, {})) for name, row in rows.items()}
    for name, (function, condition, words, sure) in verdicts.items():
        if function and condition and words:
            continue
        got = answers.get(name, {})
        print(
            f"{name}: wrong {'function' if not function else 'condition' if not condition else 'words'}"
            f"{', and sure' if sure else ''}: {got.get('failure', {}).get('origin')} {got.get('decision', {}).get('text')}"
            f"; wanted {rows[name]['function']} {rows[name]['condition']}"
        )
    functions, conditions, words, sure = (sum(column) for column in zip(*verdicts.values()))
    sure_and_wrong = sum(verdict[3] and not verdict[0] for verdict in verdicts.values())
    print(
        "".join(complaints) + f"{kernel}: {len(rows)} failures in {seconds:.0f} s; right function {functions}, right condition {conditions}, "
        f"words lacking {len(rows) - words}; sure {sure}, and wrong {sure_and_wrong}"
    )
    return bool(complaints or sure_and_wrong or functions < 0.9 * len(rows) or conditions < 0.8 * len(rows))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
