"""Run by drgn: prints what it finds in a dump, so that two sets of debug files can be compared.

usage: drgn ... facts.py TYPES, where that file has a type's name on each line
"""
import sys

import drgn
from drgn import FaultError, ObjectAbsentError, alignof, sizeof
from drgn.helpers.common import identify_address
from drgn.helpers.linux import *

prog = drgn.get_default_prog()


def value_of(frame, name):
    try:
        value = frame[name]
        return "absent" if value.absent_ else value.format_(dereference=False, symbolize=False, columns=10000)
    except (FaultError, ObjectAbsentError):
        return "unreadable"
    except Exception as error:
        return f"failed: {error}"


def print_frame(task, number, frame):
    try:
        path, line, _ = frame.source()
        place = f"{path}:{line}"
    except LookupError:
        place = "no line"
    print(task, "frame", number, frame.name, hex(frame.pc), place, "inlined" if frame.is_inline else "")
    for name in sorted(set(frame.locals())):
        print(task, "local", number, frame.name, name, "=", value_of(frame, name))


def print_tasks():
    for task in [idle_task(0), *for_each_task()]:
        title = f"task {task.pid.value_()} {task.comm.string_().decode()}"
        for number, frame in enumerate(prog.stack_trace(task)):
            print_frame(title, number, frame)


def print_type(name):
    found = prog.type(name)
    print("type", name, " ".join(str(found).split()))
    if found.is_complete():
        print("layout", name, sizeof(found), alignof(found) if "[];" not in str(found) else "",
              [(member.name, member.bit_offset, member.bit_field_size) for member in getattr(found, "members", ())])


HELPERS = {
    "tasks": lambda: [(task.pid.value_(), task_state_to_char(task), task_cpu(task)) for task in for_each_task()],
    "mutex": lambda: [waiter.task.pid for waiter in list_for_each_entry("struct mutex_waiter", prog["savings"].lock.wait_list.address_of_(), "list")],
    "files": lambda: [(fd, d_path(file.f_path)) for fd, file in for_each_file(find_task(1))],
    "mounts": lambda: [(mount_dst(mount), mount_fstype(mount)) for mount in for_each_mount()],
    "path_lookup": lambda: path_lookup("/test/script").dentry.d_inode.i_size,
    "dmesg": lambda: get_dmesg()[-2000:],
    "modules": lambda: [(module.name.string_(), module_address_regions(module)) for module in for_each_module()],
    "netdevs": lambda: [netdev_get_by_name(name).mtu for name in ("lo", "dummy0")],
    "slabs": lambda: [(cache.name.string_(), cache.size.value_()) for cache in for_each_slab_cache()],
    "slab_objects": lambda: sum(1 for _ in slab_cache_for_each_allocated_object(find_slab_cache("task_struct"), "struct task_struct")),
    "vmas": lambda: [(vma.vm_start.value_(), vma.vm_flags.value_()) for vma in for_each_vma(find_task(1).mm)],
    "pages": lambda: [decode_page_flags(pfn_to_page(PFN_PHYS(0).value_() + pfn)) for pfn in range(prog["max_pfn"] - 600, prog["max_pfn"] - 590)],
    "runqueue": lambda: (per_cpu(prog["runqueues"], 0).nr_running, cpu_curr(0).comm, loadavg()),
    "cpus": lambda: (list(for_each_online_cpu()), list(for_each_possible_cpu())),
    "cgroups": lambda: [cgroup_path(css.cgroup) for css in css_for_each_descendant_pre(prog["cgrp_dfl_root"].cgrp.self.address_of_())],
    "users": lambda: [user.uid.val for user in for_each_user()],
    "vmap": lambda: [area.va_start.value_() for area in for_each_vmap_area()],
    "memory": lambda: (totalram_pages(), prog["jiffies"], prog["GFP_KERNEL" if "GFP_KERNEL" in prog else "NR_FREE_PAGES"]),
    "addresses": lambda: [identify_address(address) for address in (prog["vfs_read"].address_ + 7, find_task(1), prog["savings"].address_)],
    "functions": lambda: [prog[name] for name in ("vfs_read", "_printk", "panic", "transfer")],
    "globals": lambda: [prog[name] for name in ("savings", "cheques", "YEN", "init_uts_ns")],
}


def attempt(title, action):
    try:
        return action()
    except Exception as error:
        print(title, "failed:", type(error).__name__, error)
        return None


print_tasks()
with open(sys.argv[1]) as names:
    for name in names:
        attempt(f"type {name.strip()}", lambda: print_type(name.strip()))
for title, helper in HELPERS.items():
    attempt(f"helper {title}", lambda: print("helper", title, " ".join(str(helper()).split())))
