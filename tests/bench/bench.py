#!/usr/bin/env python3
"""Measures probedex beside its peers on Debian's 6.12 cloud kernel. Times are medians.

Sections: indexing, packages, export, compare, lookups, many, addresses, cold, share, drain, lines, wide, bpftrace, why, decode; and generic, which is run only if named.
"""
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
import zlib
from collections import Counter, defaultdict
from pathlib import Path

WORK = Path("build/bench")
SMALL, WHOLE = WORK / "vmlinux.db", WORK / "whole.db"
GSYMUTIL = os.environ.get("GSYMUTIL", "/usr/lib/llvm-19/bin/llvm-gsymutil")
BUILDS = "build", "build/static"
QUESTIONS = [
    ("-D", "vfs_read file->f_pos count"),
    ("-D", "do_sys_openat2:11 tmp->name:string"),
    ("-D", "fs/open.c:{line} tmp->name:string"),
    ("-D", "file_ppos file"),
    ("-V", "vfs_read"),
    ("-V", "do_sys_openat2:11"),
    ("-V", "file_ppos"),
    ("-V", "copy_process"),
]


def output(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
    return done.stdout


def kernel(name="6.12"):
    return Path(output("scripts/fetch-kernel", name).strip())


def measure(*command, runs=3, check=True):
    """Median seconds and peak MiB."""
    times, peak = [], 0
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(["time", "-f%M", f"-o{WORK}/peak", *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=check)
        times.append(time.perf_counter() - start)
        peak = max(peak, int((WORK / "peak").read_text().split()[-1]) / 1024)
    return statistics.median(times), peak


def side_by_side(commands, runs=300, prepare=lambda: None):
    """Median milliseconds of each command. They take turns, so that they share the machine's moods."""
    times = [[] for _ in commands]
    silent = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    for _ in range(runs):
        for own, command in zip(times, commands):
            words, environment = [str(word) for word in command], dict(os.environ)
            program = shutil.which(words[0])
            prepare()
            start = time.perf_counter()
            status = os.waitpid(os.posix_spawn(program, words, environment, file_actions=silent), 0)[1]
            own.append(time.perf_counter() - start)
            assert status == 0, command
    return [statistics.median(own) * 1000 for own in times]


def quick(*command, **how):
    return side_by_side([command], **how)[0]


def indexing():
    vmlinux, deb = kernel() / "vmlinux", kernel() / "debug.deb"
    rows = {
        "pahole -j2": measure("pahole", "-j2", f"--btf_encode_detached={WORK}/btf", vmlinux),
        "llvm-gsymutil, 2 threads": measure(GSYMUTIL, "--num-threads=2", f"--convert={vmlinux}", f"--out-file={WORK}/gsym"),
        "vmlinux -j1": measure("probedex-index", "-j1", "-o", SMALL, vmlinux),
        "vmlinux -j2": measure("probedex-index", "-j2", "-o", SMALL, vmlinux),
        "whole package, --best": measure("probedex-index", "-j2", "--best", "-o", WORK / "best.db", kernel() / "debug", runs=1),
        "whole package, --headers": measure("probedex-index", "-j2", "--headers", kernel() / "extra", "-o", WORK / "macros.db", kernel() / "debug", runs=1),
        "whole package -j2": measure("probedex-index", "-j2", "-o", WHOLE, kernel() / "debug"),
    }
    for name, (seconds, peak) in rows.items():
        print(f"{name:28}{seconds:6.2f} s {seconds / rows['pahole -j2'][0]:5.2f} of pahole {peak:6.0f} MiB")
    print(f"two threads against one     {rows['vmlinux -j1'][0] / rows['vmlinux -j2'][0]:6.2f} times")
    print(f"whole package against one   {rows['whole package -j2'][0] / rows['vmlinux -j2'][0]:6.2f} times")
    for index, peer in (SMALL, vmlinux), (WHOLE, deb), (WORK / "macros.db", deb), (WORK / "best.db", deb):
        print(f"{index.name:28}{index.stat().st_size / 1e6:6.1f} MB {index.stat().st_size / peer.stat().st_size:.1%} of {peer.name}")


def export():
    """The tools are Debian 13's, and each answers one question."""
    made = Path(output("bash", "-c", "TOP=$PWD; . tests/guest/kernels.bash; . tests/export/made.bash; kernel_export 6.12").strip())
    original, ours = (next((made / side).glob("boot/vmlinux-*")) for side in ("original", "export"))
    indexed = measure("probedex-index", "-j2", "-o", SMALL, kernel() / "vmlinux")[0]
    seconds, peak = measure("sh", "-c", f'rm -rf {WORK}/export; exec probedex -i {SMALL} --export {WORK}/export --image "$0"', kernel() / "vmlinuz")
    print(f"exporting vmlinux: {seconds:.2f} s, {seconds / indexed:.2f} of indexing it, {peak:.0f} MiB")
    print(f"{ours.stat().st_size / 1e6:.1f} MB, {ours.stat().st_size / original.stat().st_size:.1%} of the original")
    streams = json.loads(output("probedex", "-i", SMALL, "--info", "--json"))["streams"]
    added = sum(stream["bytes"] for stream in streams if stream["name"].endswith(("_info", "unwind")))
    print(f"the streams for exports: {added / 1e6:.2f} MB, {added / (SMALL.stat().st_size - added):.1%} more")
    output("scripts/debian-13", "scripts/install-packages", "debuggers")
    for tool, question in (("drgn", 'drgn -c "$1" -s "$0" --main-symbols -e "prog.crashed_thread().stack_trace()"'),
                           ("gdb", 'gdb -nx -batch "$0" -ex "ptype struct file" -ex "info line vfs_read"'),
                           ("crash", 'printf "bt\\nq\\n" | crash -s "$0" "$1"')):
        times = side_by_side([("scripts/debian-13", "sh", "-c", question, file, made / "vmcore") for file in (original, ours)], runs=3)
        print(f"{tool}: {times[0] / 1000:.2f} s on the original, {times[1] / 1000:.2f} s on the export")


def packages():
    deb, tree = kernel() / "debug.deb", WORK / "unpacked"
    apart = measure("sh", "-c", f'rm -rf {tree}; dpkg-deb -x "$0" {tree} && exec probedex-index -j2 -o {WORK}/tree.db {tree}', deb)[0]
    output("rm", "-rf", tree)
    seconds, peak = measure("probedex-index", "-j2", "-o", WORK / "package.db", deb)
    print(f"dpkg-deb -x and then indexing: {apart:.1f} s; as it comes: {seconds:.1f} s, {seconds / apart:.2f} of that, {peak:.0f} MiB")


def compare():
    for kind in "vmlinux", "statements":
        old, new = (output("bash", "-c", f"TOP=$PWD; . tests/guest/kernels.bash; kernel_index {name} {kind}").strip() for name in ("6.1", "6.12"))
        for what, select in (("functions", "name || ' $params' FROM subprograms WHERE name NOT NULL"),
                             ("lines", "file || ':' || line FROM lines WHERE is_statement AND refusal IS NULL AND file GLOB '*.c'")):
            rows = output("probedex", "-i", old, "--sql", f"SELECT DISTINCT {select} AND module = 'vmlinux'").splitlines()
            (WORK / "compared").write_text("\n".join(random.Random(27).sample(sorted(rows), 1000)))
            times = side_by_side([("sh", "-c", f"probedex -i {new} --compare {old} --batch {WORK}/compared || true")], runs=3)
            print(f"1,000 {what}, index of {kind}: {times[0] / 1000:.2f} s")


def questions():
    place = output("probedex", "-i", SMALL, "-D", "do_sys_openat2:11").split()[1].split("+")
    frames = output("probedex", "-i", SMALL, "--addr", f"{place[0]}+{int(place[1]):x}")
    line = re.search(r"do_sys_openat2 at fs/open.c:(\d+)", frames)[1]
    return [(flag, text.format(line=line)) for flag, text in QUESTIONS]


def lookups():
    print(f"{'':42}perf ms   default ms (times)   static ms (times)   whole/vmlinux   MiB")
    floors = []
    for question in questions():
        ours = [(f"{build}/probedex", "-i", WHOLE, *question) for build in BUILDS] + [("probedex", "-i", SMALL, *question)]
        ours += [("build/tests/bench/floor", WHOLE), ("build/static/floor", WHOLE)]
        rounds = [[quick("perf", "probe", "-k", kernel() / "vmlinux", *question, runs=1), *side_by_side(ours, runs=50)] for _ in range(7)]
        perf, whole, static, small, *floor = map(statistics.median, zip(*rounds))
        floors.append(floor)
        peak = measure("probedex", "-i", WHOLE, *question, runs=1)[1]
        print(f"{' '.join(question):42}{perf:7.0f} {whole:12.2f} ({perf / whole:4.0f}) {static:12.2f} ({perf / static:4.0f})"
              f" {whole / small:16.2f} {peak:6.1f}")
    print("floor: default %.2f ms, static %.2f ms" % tuple(map(statistics.median, zip(*floors))))


def fed(text, *command):
    """The command with that text as its input. Some of its lines may fail."""
    file = WORK / f"input-{zlib.crc32(text.encode()):x}"
    file.write_text(text)
    return "sh", "-c", '"$@" <"$0" || [ $? = 1 ]', file, *command


def addresses():
    vmlinux, gsym, chance = kernel() / "vmlinux", WORK / "gsym", random.Random(1)
    output(GSYMUTIL, f"--convert={vmlinux}", f"--out-file={gsym}")
    symbols = {name: int(address, 16) for address, name in re.findall(r"(?m)^(\w+) T (_stext|_etext)$", output("nm", vmlinux))}
    chosen = [chance.randrange(symbols["_stext"], symbols["_etext"]) for _ in range(200000)]
    text = "".join(f"{address:#x}\n" for address in chosen)
    ways = {"llvm-gsymutil": fed(text.replace("\n", f" {gsym}\n"), GSYMUTIL, "--addresses-from-stdin"),
            "--addr -": fed(text, "probedex", "-i", WHOLE, "--addr", "-"), "library": fed(text, "build/tests/bench/repeat", WHOLE, "symbolize")}
    for (name, command), own in zip(ways.items(), side_by_side(list(ways.values()), runs=5)):
        print(f"200,000 addresses, {name}: {own:.0f} ms, {measure(*command, runs=1)[1]:.0f} MiB")


def many():
    functions = output("probedex", "-i", SMALL, "-F", "!*.*").split()
    once = "".join(f"{functions[i * 7919 % len(functions)]} $params\n" for i in range(10000))
    ask = ("probedex", "-q", "-i", WHOLE, "--max-probes=100000")
    perf = ("perf", "probe", "-k", kernel() / "vmlinux", "-D", "vfs_read $params")
    for times in 1, 10:
        ways = {"--batch": fed(once * times, *ask, "--batch", "-"), "library": fed(once * times, "build/tests/bench/repeat", WHOLE, "resolve")}
        peer, *ours = side_by_side([perf, *ways.values()], runs=7)
        for (name, command), own in zip(ways.items(), ours):
            each = own / (10 * times)
            print(f"10,000 functions with $params, {times} times, {name}: {each:.1f} µs each; perf {peer:.0f} ms, {peer * 1000 / each:.0f} times;"
                  f" {measure(*command, runs=1)[1]:.0f} MiB")
    for definition in "list_del", "tcp_* $params", "acpi_* $params":
        events = {line.split()[0] for line in output(*ask, "-D", definition).splitlines()}
        sites = len(output(*ask, "-D", definition).splitlines())
        print(f"{definition}: {len(events)} events, {sites} sites, {quick(*ask, '-D', definition, runs=10):.1f} ms")


def cold():
    question = ("build/static/probedex", "-i", WHOLE, *QUESTIONS[0])
    file = os.open(WHOLE, os.O_RDONLY)

    def evict():
        os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)

    os.sync()
    print(f"with the index out of the page cache: {quick(*question, runs=20, prepare=evict):.1f} ms")
    # A shell's count of bytes read takes in its finished children's.
    counts = output("sh", "-c", 'read -r a <"/proc/$$/io"; "$@" >/dev/null; read -r b <"/proc/$$/io"; echo $a $b', "-", *question).split()
    print(f"bytes read by one lookup: {int(counts[3]) - int(counts[1])}")


def share():
    for mode in (), ("--trace",):
        print("parameters of inline instances, at their entry", *mode)
        print(output("build/tests/bench/share", SMALL, *mode), end="")


def workload():
    """A module that calls flood() as often as it is told, and its index."""
    subprocess.run(["tests/guest/build-module", kernel(), WORK], env={**os.environ, "DRIVER": "traced"}, check=True)
    output("probedex-index", "-o", WORK / "workload.db", WORK / "workload.ko")
    return WORK / "workload.db", WORK / "workload.ko"


def drain():
    print(output("tests/guest/boot", kernel(), "tests/bench/drain.sh", "build/static/probedex", *workload()), end="")


def line_definitions(count=1245):
    """Lines with one site each, in the functions that mount, which an idle guest does not call."""
    functions = output("probedex", "-i", SMALL, "-F", "(*mount* | *mnt*) & !*.*").split()
    tried = [f"{function}:{line} $vars" for function in functions for line in range(150)]
    named = "".join(f"l{number}={definition}\n" for number, definition in enumerate(tried))
    answer = subprocess.run(["probedex", "-q", "-i", SMALL, "--batch", "-"], input=named, capture_output=True, text=True)
    sites = Counter(map(int, re.findall(r"^p:probe/l(\d+) ", answer.stdout, re.M)))
    chosen = [f"l{number}={tried[number]}\n" for number, own in sites.items() if own == 1][:count]
    assert len(chosen) == count
    return "".join(chosen)


def lines():
    (WORK / "definitions").write_text(line_definitions())
    print(output("tests/guest/boot", kernel(), "tests/bench/lines.sh", "build/static/probedex", SMALL, WORK / "definitions"), end="")


def wide():
    print(output("tests/guest/boot", kernel(), "tests/bench/wide.sh", "build/static/probedex", guest_index()), end="")


def guest_index():
    shutil.copy(SMALL, WORK / "index")
    return WORK / "index"


def install(program, tree):
    """Copies a program and its shared libraries into a guest's tree, without running it. Gives their bytes."""
    libraries = re.findall(r"(/\S+) \(0x", output("ldd", program))
    copies = {tree / "usr/bin" / Path(program).name: program, **{tree / path[1:]: path for path in libraries}}
    for copy, source in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    return sum(copy.stat().st_size for copy in copies)


def bpftrace():
    tree, stripped = WORK / "tree", WORK / "stripped"
    shutil.rmtree(tree, ignore_errors=True)
    for program in shutil.which("time"), "build/probedex", "build/probedex-trace":
        install(program, tree)
    size = install(shutil.which("bpftrace"), tree)
    output("strip", "-o", stripped, "build/static/probedex")
    print(f"bpftrace with its libraries: {size / 1e6:.0f} MB; static probedex, stripped: {stripped.stat().st_size / 1e6:.1f} MB", flush=True)

    boot = ["tests/guest/boot", kernel(), "tests/bench/bpftrace.sh", "build/static/probedex", SMALL, *workload()]
    samples = defaultdict(lambda: defaultdict(list))
    for machine in {}, {"GUEST_CPUS": "2"}, {"GUEST_ICOUNT": "1"}:
        guest = subprocess.run(boot, env={**os.environ, **machine, "GUEST_TREE": str(tree), "GUEST_SECONDS": "1800"},
                               stdout=subprocess.PIPE, text=True)
        assert guest.returncode == 0, guest.stdout
        for figure, tool, number in re.findall(r"^(.+)\|(\w+)\|(\S+)$", guest.stdout, re.M):
            samples[figure][tool].append(float(number))
    print(f"{'':30}  bpftrace   default (times)    static (times)")
    for figure, tools in samples.items():
        peer, *ours = (statistics.median(tools[tool]) for tool in ("bpftrace", "default", "static"))
        print(f"{figure:30}{peer:10.2f}", *(f"{own:10.2f} ({peer / own:4.1f})" for own in ours))


def why():
    for name in "6.12", "newest":
        index = WORK / "index"
        output("probedex-index", "-o", index, kernel(name) / "vmlinux")
        said = output("tests/guest/boot", kernel(name), "tests/bench/why.sh", "build/static/probedex", index)
        figures = {figure: float(number) for figure, number in re.findall(r"^(\w+)\|(\S+)$", said, re.M)}
        slower = ", ".join(f"{run} {figures[run] / figures['alone']:.1f}" for run in ("survey", "returns", "lines", "link"))
        print(f"{name}: {figures['once']:.1f} s in one run, {figures['rerun']:.1f} s with --rerun; times as long for other tasks' system calls: {slower}")


def decode():
    script, module, report = WORK / "decode_stacktrace.sh", WORK / "crashing", WORK / "report"
    if not script.exists():
        subprocess.run("apt-get download linux-source-6.12 && dpkg-deb --fsys-tarfile linux-source*.deb | tar -xO --wildcards '*.tar.xz' |"
                       "tar -xJ --strip-components=2 --wildcards '*/scripts/decode_stacktrace.sh' '*/scripts/decodecode' && rm linux-source*.deb",
                       shell=True, cwd=WORK, check=True)
    subprocess.run(["tests/guest/build-module", kernel(), module], env={**os.environ, "DRIVER": "crashing"}, check=True)
    log = output("tests/guest/boot", kernel(), "tests/guest/crash.sh", module / "workload.ko").split("== log")[1]
    text = next(each for each in re.findall(r"(?s)\[[^\n]*BUG: kernel NULL.*?end trace[^\n]*\n", log) if "inc_nlink" in each)
    report.write_text("".join(line for line in text.splitlines(True) if "[workload]" not in line))
    theirs = measure("sh", "-c", f"{script} {kernel()}/vmlinux <{report}")[0] * 1000
    ours = quick("probedex", "-i", WHOLE, "--decode", report, runs=100)
    print(f"{report.read_text().count('+0x')} frames: decode_stacktrace.sh {theirs:.0f} ms; {ours:.1f} ms, {theirs / ours:.0f} times")


def generic():
    debug, index = kernel("6.12-generic") / "debug", WORK / "generic.db"
    for directory, path in (kernel() / "debug", WHOLE), (debug, index):
        size = sum(file.stat().st_size for file in directory.rglob("*") if file.is_file() and not file.is_symlink())
        seconds, peak = measure("probedex-index", "-j2", "-o", path, directory, runs=1)
        print(f"{size / 1e9:.1f} GB: {seconds:.0f} s, {seconds / size * 1e9:.1f} s a GB, {peak:.0f} MiB, index {path.stat().st_size / 1e6:.0f} MB",
              flush=True)
    print("a lookup in each: %.2f ms, %.2f ms" % tuple(side_by_side([("probedex", "-i", path, *QUESTIONS[0]) for path in (WHOLE, index)])))


def main(names):
    WORK.mkdir(parents=True, exist_ok=True)
    os.environ["PROBEDEX_SYSROOT"] = "/nonexistent"
    if "indexing" not in names:
        output("probedex-index", "-o", SMALL, kernel() / "vmlinux")
        output("probedex-index", "-o", WHOLE, kernel() / "debug")
    for section in indexing, packages, export, compare, lookups, many, addresses, cold, share, drain, lines, wide, bpftrace, why, decode, generic:
        if section.__name__ in names:
            print(f"\n== {section.__name__}", flush=True)
            section()


if __name__ == "__main__":
    main(sys.argv[1:] or ["indexing", "packages", "export", "compare", "lookups", "many", "addresses", "cold", "share", "drain", "lines", "wide", "bpftrace", "why", "decode"])
