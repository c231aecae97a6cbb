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
    return min((limit for limit in limits if limit < cores), default=None)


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
            with suppress(OSError, ValueError):  # With no quota, there is no file or it says "max".
                quota, period = _quota_and_period(root / "sys/fs/cgroup" / controllers / ancestor)
                if quota > 0:
                    yield quota / period


def _quota_and_period(folder: Path) -> list[int]:
    version_2 = folder / "cpu.max"
    if version_2.exists():
        return [int(number) for number in version_2.read_bytes().split()]
    return [int((folder / f"cpu.cfs_{name}_us").read_bytes()) for name in ("quota", "period")]
