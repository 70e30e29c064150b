#!/usr/bin/env python3
"""Judges probes on real calls by the probes on their callees' entries and returns.

    call_points.py plan INDEX     writes the files `events` and `joined`, for call_points.sh
    call_points.py judge INDEX    reads what that prints

Each call's hit must be followed by its callee's, with the same parameters. Each return of the callee
to that caller must be followed by the hit after the call, with the same result, and no other may come.
"""
import collections
import json
import random
import re
import subprocess
import sys

ACTION, INDEX = sys.argv[1:]
FILES = ("fs/open.c fs/namei.c fs/stat.c fs/exec.c fs/pipe.c fs/readdir.c fs/file_table.c fs/binfmt_elf.c "
         "kernel/fork.c kernel/exit.c mm/mmap.c mm/mprotect.c net/socket.c net/ipv4/tcp_ipv4.c net/ipv4/af_inet.c").split()
PAIRS, JOINED = 560, 50

# The hits of an interrupt may come between two that belong together.
NEAR = 30


def ask(*arguments, given=None):
    said = subprocess.run(["probedex", "-q", "-i", INDEX, "--json", *arguments], input=given, capture_output=True, text=True)
    return [json.loads(line) for line in said.stdout.splitlines()]


def resolved(definitions):
    """The probes of each definition that resolves, by its event."""
    probes = collections.defaultdict(list)
    for said in ask("--missing=error", "--batch", "-", given="\n".join(definitions)):
        if said["kind"] == "probe":
            probes[said["event"]].append(said)
    return probes


def plan():
    files = ", ".join(f"'{file}'" for file in FILES)
    rows = ask("--sql", f"SELECT DISTINCT caller, callee FROM calls WHERE file IN ({files}) AND callee NOT NULL ORDER BY 1, 2")
    pairs = sorted({(row["columns"]["caller"], row["columns"]["callee"].split(".")[0]) for row in rows})
    entries = resolved(f"e_{callee[:50]}={callee} $params" for callee in sorted({callee for _, callee in pairs}))

    # A callee with several copies has entries that no call leads to, and one that is busy fills the buffer.
    pairs = [(caller, callee) for caller, callee in pairs if [probe["symbol"].split(".")[0] for probe in entries.get(f"e_{callee[:50]}", [])] == [callee] and
             not re.search("lock|rcu|cond_resched|kfree|kmalloc|kmem_cache|^(up|down)_", callee)]
    random.Random(27).shuffle(pairs)
    after = resolved(f"p{number}={caller}/{callee}%return r=$retval:x64" for number, (caller, callee) in enumerate(pairs))
    pairs = [pair for number, pair in enumerate(pairs) if number < PAIRS or any(probe.get("unsure") for probe in after[f"p{number}"])]
    definitions = []
    for number, (caller, callee) in enumerate(pairs):
        names = [variable["name"] for variable in entries[f"e_{callee[:50]}"][0]["variables"] if "*" in variable["type"] or variable["format"][0] in "sux" and "[" not in variable["format"]]
        definitions += [f"c{number}={caller}/{callee} " + " ".join(f"{name}=$call.{name}" for name in names),
                        f"r{number}={caller}/{callee}%return r=$retval", f"p{number}={caller}/{callee}%return",
                        f"x_{callee[:50]}={callee}%return r=$retval"]
    probes = resolved(definitions)
    joined = [number for number, (_, callee) in enumerate(pairs) if f"x_{callee[:50]}" in probes and
              f"r{number}" not in probes and any(probe.get("unsure") for probe in probes.get(f"p{number}", []))][:JOINED]
    for _, callee in pairs:
        probes[f"e_{callee[:50]}"] = entries[f"e_{callee[:50]}"]
    with open("events", "w") as out:
        print(*sorted({probe["definition"] for event in probes if event[0] != "p" for probe in probes[event]}), sep="\n", file=out)
    with open("joined", "w") as out:
        print(*(f"r{number}={pairs[number][0]}/{pairs[number][1]}%return r=$retval:x64" for number in joined), sep="\n", file=out)
        print(*{f"x_{pairs[number][1][:50]}={pairs[number][1]}%return r=$retval:x64" for number in joined}, sep="\n", file=out)
    with open("plan.json", "w") as out:
        after = {number: [(probe["symbol"], probe["offset"]) for probe in probes.get(f"p{number}", [])] for number in range(len(pairs))}
        json.dump({"pairs": pairs, "after": after, "joined": joined, "results": [n for n in range(len(pairs)) if f"r{n}" in probes]}, out)


def hits_of(lines):
    """Each task's hits: the event, the place that it returns to, and its values."""
    tasks = collections.defaultdict(list)
    for line in lines:
        if line.startswith("{") and (hit := json.loads(line))["kind"] == "hit":
            place = (hit["callers"][0]["symbol"], hit["callers"][0]["offset"]) if hit["event"][0] == "x" and hit["callers"] else None
            tasks["traced", hit["pid"]].append((hit["event"], place, hit["values"] | ({"unsure": 1} if hit.get("unsure") else {})))
        elif match := re.match(r".*-(\d+) +\[\d+\] (\S+) .*?: (\w+): \(([\w.]+)\+(\w+)/.*?\)(.*)", line):
            tasks["added", match[1]].append((match[3], (match[4], int(match[5], 16)), dict(re.findall(r" (\w+)=(\S+)", match[6]))))
    return tasks


def judge():
    with open("plan.json") as file:
        planned = json.load(file)
    seen, faults = collections.defaultdict(set), []
    for (way, _), hits in hits_of(sys.stdin).items():
        wanted = planned["joined" if way == "traced" else "results"]
        owners = {tuple(place): number for number in wanted for place in planned["after"][str(number)]}
        for at, (event, place, values) in enumerate(hits):
            if event[0] == "x" and place in owners and at + 1 < len(hits):
                if not any(other == f"r{owners[place]}" for other, *_ in hits[at + 1:at + NEAR]):
                    faults.append(f"{way}: no hit after {planned['pairs'][owners[place]]}")
            if event[0] not in "cr":
                continue
            pair = planned["pairs"][int(event[1:])]
            near = hits[max(at - 2, 0):at + NEAR] if event[0] == "c" else hits[max(at - NEAR, 0):at]
            twins = [other for name, _, other in near if name == f"{'e' if event[0] == 'c' else 'x'}_{pair[1][:50]}"]
            if not twins and (values.get("unsure") or not 2 < at < len(hits) - 2):
                continue
            if not any(all(twin[name] == value for name, value in values.items() if name != "unsure") for twin in twins):
                faults.append(f"{way}: {event} {pair}: {values}, and the callee has {twins}")
            seen[f"{way} {'calls' if event[0] == 'c' else 'results'}"].add(event)
    print(*sorted(set(faults))[:30], json.dumps({kind: len(events) for kind, events in sorted(seen.items())}), sep="\n")
    return bool(faults) or len(seen["added calls"]) < 200 or not seen["traced results"]


sys.exit(plan() if ACTION == "plan" else judge())
