"""A drgn plugin: gives drgn the debug files that it lacks, from probedex's index of the kernel."""
from __future__ import annotations

import json
import logging
import os
import shutil
import stat
import subprocess
from pathlib import Path
from typing import Sequence
from urllib.parse import quote

import drgn

logger = logging.getLogger("drgn.probedex")

DEFAULT_CACHE_MIB = 1024


def drgn_prog_set(prog: drgn.Program) -> None:
    # Real debug files come first, and a download from debuginfod last.
    if prog.flags & drgn.ProgramFlags.IS_LINUX_KERNEL:
        prog.register_debug_info_finder("probedex", find_debug_files, enable_index=1)


def find_debug_files(modules: Sequence[drgn.Module]) -> None:
    wanted = [module for module in modules if module.wants_debug_file()]
    try:
        if wanted:
            supply(wanted[0].prog, wanted)
    except (OSError, ValueError) as error:
        logger.warning("probedex: %s", error)
    except subprocess.CalledProcessError:
        pass  # probedex has said why.


def supply(prog: drgn.Program, wanted: Sequence[drgn.Module]) -> None:
    build_id = prog.main_module().build_id
    name = build_id.hex() if build_id else prog["UTS_RELEASE"].string_().decode()
    kernel = f"--build-id={name}" if build_id else f"--release={name}"
    limit = int(os.environ.get("PROBEDEX_CACHE_MIB") or DEFAULT_CACHE_MIB) << 20
    directory = trusted_cache() / f"linux-{quote(name, safe='')}"

    # A dump may have modules that the index lacks.
    by_name = {"vmlinux" if isinstance(module, drgn.MainModule) else module.name: module for module in wanted}
    names = set(by_name)
    if "vmlinux" not in names:
        names &= set(probedex(kernel, "--complete=module="))
    if not names:
        return
    export = [kernel, f"--export={directory}", f"--module={','.join(sorted(names))}", "--no-image", "--json"]
    try:
        lines = probedex(*export)
    except subprocess.CalledProcessError:
        # A damaged file must not be in the way of every later run.
        shutil.rmtree(directory, ignore_errors=True)
        raise
    for line in lines:
        answer = json.loads(line)
        if answer["kind"] == "exported" and answer["module"] in by_name:
            by_name[answer["module"]].try_file(answer["path"])
    os.utime(directory)
    trim(directory.parent, limit)


def probedex(*arguments: str) -> list[str]:
    return subprocess.run(["probedex", *arguments], stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout.splitlines()


def trusted_cache() -> Path:
    """Whoever can write a debug file decides what drgn shows, and what it writes to memory."""
    if os.geteuid() == 0:
        cache = Path("/var/cache/probedex/debug")
    else:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "probedex" / "debug"
    cache = cache.resolve()
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in (cache, *cache.parents):
        if others_can_change(path.stat(), is_parent=path != cache):
            raise PermissionError(f"other users can write {path}, so {cache} is not used; correct its owner or mode")
    return cache


def others_can_change(status: os.stat_result, is_parent: bool) -> bool:
    user = os.geteuid()
    has_own_group = user != 0 and status.st_gid == os.getegid() == user
    is_open = status.st_mode & (stat.S_IWOTH if has_own_group else stat.S_IWOTH | stat.S_IWGRP)
    is_guarded = is_parent and status.st_mode & stat.S_ISVTX
    return status.st_uid not in (0, user) or bool(is_open and not is_guarded)


def trim(cache: Path, limit: int) -> None:
    """Keeps the kernels that were used last. drgn can go on reading a file that it has opened."""
    used = 0
    for kernel in sorted(cache.glob("linux-*"), key=lambda path: path.stat().st_mtime, reverse=True):
        used += sum(path.lstat().st_size for path in kernel.rglob("*"))
        if used > limit:
            shutil.rmtree(kernel, ignore_errors=True)
