#!/usr/bin/env python3
"""draws.py INDEX COUNT SEED: prints the soak's draws, one a line.

A draw is the options of two traces, with a tab between them. Each has two or three points from the
kernel's locking, scheduling, interrupts, memory and BPF, as hits, stacks, a tally or a span.
"""
import fnmatch
import functools
import random
import subprocess
import sys

FILES = ["kernel/locking/*", "kernel/sched/*", "kernel/irq/*", "kernel/softirq.c", "kernel/irq_work.c",
         "kernel/smp.c", "kernel/time/hrtimer.c", "kernel/rcu/*", "mm/page_alloc.c", "mm/slub.c", "mm/memory.c",
         "mm/vmalloc.c", "mm/percpu.c", "mm/maccess.c", "kernel/bpf/*", "kernel/trace/bpf_trace.c"]
SYSTEMS = ["lock", "sched", "irq", "irq_vectors", "ipi", "nmi", "csd", "timer", "rcu", "kmem", "mmap_lock", "tlb",
           "exceptions", "percpu", "vmalloc", "bpf_*", "raw_syscalls"]

# Most of those seldom run. These run all the time, or within the helpers that programs call.
BUSY = ["_raw_spin_lock*", "_raw_spin_unlock*", "*queued_spin_lock_slowpath", "htab_*map_update_elem",
        "htab_lru_map_delete_elem", "bpf_lru_p*_free", "*pcpu_freelist_pop", "__bpf_ringbuf_reserve",
        "bpf_ringbuf_commit", "copy_from_kernel_nofault", "lock:contention_*", "sched:sched_switch",
        "sched:sched_wak[ei][un][pg]", "raw_syscalls:*", "irq:softirq_*", "irq_vectors:local_timer_*",
        "exceptions:page_fault_*", "kmem:kmem_cache_*", "try_to_wake_up", "update_curr", "hrtimer_interrupt",
        "handle_mm_fault"]


def ask(index, *options):
    return subprocess.run(["probedex", "-q", "-i", index, *options], check=True, capture_output=True,
                          text=True).stdout.split()


def matching(names, patterns):
    return sorted(name for name in names if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns))


def points_of(index):
    files = " OR ".join(f"file GLOB '{pattern}'" for pattern in FILES)
    functions = ask(index, "--sql", f"""SELECT name FROM subprograms WHERE module = 'vmlinux' GROUP BY name
        HAVING count(*) = 1 AND refusal IS NULL AND name = symbol AND ({files})""")
    tracepoints = matching(ask(index, "--complete", "tracepoint="), [f"{system}:*" for system in SYSTEMS])
    return tuple(sorted(functions)), tuple(tracepoints)


@functools.cache
def busy_groups(points):
    return [group for group in (matching(points, [busy]) for busy in BUSY) if group]


@functools.cache
def takes_return(function):
    """On an old kernel, probedex refuses the return probes that could deadlock."""
    command = ["probedex", "-q", "-i", sys.argv[1], "-D", function + "%return"]
    return subprocess.run(command, check=False, capture_output=True).returncode == 0


def draw_point(chance, functions, tracepoints):
    kind = chance.random()
    if kind < 0.7:
        # A pattern first, so that one with many names counts no more than another.
        point = chance.choice(chance.choice(busy_groups(functions + tracepoints)))
    else:
        point = chance.choice(tracepoints if kind < 0.85 else functions)
    if ":" in point:
        return "t:" + point
    return point + "%return" if chance.random() < 0.25 and takes_return(point) else point


def draw_trace(chance, functions, tracepoints):
    points = [draw_point(chance, functions, tracepoints) for _ in range(chance.choice([2, 3]))]
    kind = chance.choice(["hits", "stacks", "tally", "tally of stacks", "span", "tally of spans"])
    words = []
    if "span" in kind:
        words += ["--from", points.pop(), "--to", points.pop()] + chance.choice([[], ["--key", "$cpu"]])
    for point in points:
        words += ["-a", point]
    if "tally" in kind:
        words += ["--by", "$comm,$pid,$cpu"]
    if "stacks" in kind:
        words += ["--stack"]
    return " ".join(words)


def main():
    functions, tracepoints = points_of(sys.argv[1])
    chance = random.Random(int(sys.argv[3]))
    for _ in range(int(sys.argv[2])):
        print("\t".join(draw_trace(chance, functions, tracepoints) for _ in range(2)))


main()
