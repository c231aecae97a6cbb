"""How many of the machine's cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def core_limit(root: Path = Path("/")) -> int | None:
    """Return the limit that a container or an affinity sets, or None if there is none.

    llama.cpp starts a thread for each core of the host. Past a quota they wait for each other.
    """
    limits = [math.ceil(quota) for quota in _quotas(root)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    cores = os.cpu_count() or 1
    real_limits = [limit for limit in limits if limit < cores]
    return min(real_limits, default=None)


def _quotas(root: Path) -> Iterator[float]:
    """Yield the CPU quota, in cores, of this process's control group and of each one above it."""
    try:
        memberships = (root / "proc/self/cgroup").read_text("utf-8").splitlines()
    except OSError:  # It is not Linux.
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        own = Path(group.lstrip("/"))
        for ancestor in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / controllers / ancestor
            with suppress(OSError, ValueError):  # With no quota, there is no file or it says "max".
                quota, period = _quota_and_period(folder)
                if quota > 0:
                    yield quota / period


def _quota_and_period(folder: Path) -> tuple[int, int]:
    """Read the files of a control group, in version 2 or else in version 1."""
    version_2 = folder / "cpu.max"
    if version_2.exists():
        quota, period = version_2.read_bytes().split()
    else:
        quota = (folder / "cpu.cfs_quota_us").read_bytes()
        period = (folder / "cpu.cfs_period_us").read_bytes()
    return int(quota), int(period)
