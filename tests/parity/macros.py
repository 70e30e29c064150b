#!/usr/bin/env python3
"""macros.py INDEX KERNEL-DIRECTORY: prints a module that compiles only if the index's macros are right.

It asserts the value, width and sign of each constant, and the offsets that member aliases and
accessors lead to, as probedex gives them. The kernel's own build system is to compile it.
"""
import re
import string
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]

NEEDED = """O_NONBLOCK O_CLOEXEC AF_INET6 FMODE_READ VM_WRITE GFP_KERNEL __GFP_ZERO REQ_SYNC S_IFMT ETH_P_IP HZ
    PAGE_SIZE PAGE_MASK TASK_UNINTERRUPTIBLE PF_KTHREAD SIGKILL PROT_EXEC MAP_SHARED AT_FDCWD BPF_JMP MSG_DONTWAIT
    TCPHDR_SYN NETIF_F_TSO CLONE_VM U64_MAX S8_MIN""".split()

# The header, the prefix of the aliases in it, and their struct.
ALIASES = [
    ("net/sock.h", "sk_", "sock"),
    ("net/inet_sock.h", "inet_", "inet_sock"),
    ("net/inet_sock.h", "ir_", "inet_request_sock"),
    ("net/inet_timewait_sock.h", "tw_", "inet_timewait_sock"),
    ("net/flow.h", "flowi4_", "flowi4"),
    ("uapi/linux/in6.h", "s6_", "in6_addr"),
    ("uapi/asm-generic/siginfo.h", "si_", "siginfo"),
]

# Those that only move a pointer. The others are followed in a guest.
ACCESSORS = [(name, "sock") for name in ("tcp_sk", "inet_sk", "udp_sk", "inet_csk", "unix_sk")]
ACCESSORS += [("netdev_priv", "net_device"), ("TCP_SKB_CB", "sk_buff")]


def ask(*arguments, questions=None):
    command = ["probedex", "-i", sys.argv[1], *arguments]
    return subprocess.run(command, input=questions, capture_output=True, text=True, check=False).stdout


def fetches(expressions):
    """The fetch argument of each expression that is not refused."""
    answers = ask("--batch", "-", questions="".join(f"e{i}=vfs_read v={text}\n" for i, text in enumerate(expressions)))
    return {expressions[int(i)]: fetch for i, fetch in re.findall(r"^p:probe/e(\d+) \S+ v=(\S+)$", answers, re.M)}


def names(prefix):
    found = ask("--complete", f"macro={prefix}").split()
    if len(found) < 5000:
        return found
    return [name for more in string.ascii_letters + string.digits + "_" for name in names(prefix + more)]


def constants():
    listed = names("")
    found = fetches([f"(u64){name}" for name in listed]
                    + [f"sizeof({name})" for name in listed] + [f"(0*{name}-1<0)" for name in listed])
    assert len(listed) > 12000 and set(NEEDED) <= set(listed), set(NEEDED) - set(listed)
    for name in listed:
        value, size, signed = (number(found[text]) for text in (f"(u64){name}", f"sizeof({name})", f"(0*{name}-1<0)"))
        yield f"#ifdef {name}"
        yield f'_Static_assert((u64)({name}) == {value}ULL && sizeof(({name})) == {size} && (0 * ({name}) - 1 < 0) == {signed}, "{name}");'
        yield "#endif"

    # The headers keep a few from modules.
    yield "_Static_assert(0"
    yield from (f"#ifndef {name}\n+ 1\n#endif" for name in listed)
    yield '< 20, "too many were not compared");'


def number(fetch):
    return int(re.fullmatch(r"\\(-?\d+):\w+", fetch)[1]) % 2**64


def aliases(include):
    offsets = [f"offsetof(struct {tag},{name})" for header, prefix, tag in ALIASES
               for name in re.findall(rf"^#define\s+({prefix}\w+)\s+\w+(?:\.\w+)+\s", (include / header).read_text(), re.M)]
    found = fetches(offsets)
    assert len(found) > 80 and {"offsetof(struct sock,sk_state)", "offsetof(struct inet_sock,inet_dport)"} <= set(found), found
    return [f'_Static_assert({text} == {number(fetch)}, "{text}");' for text, fetch in found.items()]


def accessors():
    for name, tag in ACCESSORS:
        (fetch,) = fetches([f"*(u8*){name}($arg1)"]).values()
        offset = re.fullmatch(r"\+(\d+)\(\$arg1\):\w+", fetch)[1]
        yield f"void check_{name}(void) {{ BUILD_BUG_ON((long){name}((struct {tag} *)4096) != 4096 + {offset}); }}"


def main():
    (include,) = Path(sys.argv[2]).glob("extra/usr/src/*-common/include")
    wanted = re.search(r"wanted\[\] =(.*?);", (TOP / "indexer/macros/definitions.c").read_text(), re.S)[1]

    # In another order than the indexer's, on which no value may depend.
    print("#include <linux/module.h>")
    for header in reversed("".join(re.findall(r'"(.*?)"', wanted)).split()[3:]):
        print(f"#if __has_include(<{header}.h>)\n#include <{header}.h>\n#endif")
    print(*constants(), *aliases(include), *accessors(), 'MODULE_LICENSE("GPL");', 'MODULE_DESCRIPTION("test");', sep="\n")


if __name__ == "__main__":
    main()
