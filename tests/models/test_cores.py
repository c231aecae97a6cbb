"""The number of threads that the embedded model gets in a container."""

import os

import pytest

from react_agent.models.embedded.cores import core_limit

V1 = "cpu,cpuacct"


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/", {"cpu.max": "9900000 100000\n"}, None),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        (f"4:{V1}:/docker/1", {f"{V1}/cpu.cfs_quota_us": "4", f"{V1}/cpu.cfs_period_us": "1"}, 4),
        (f"4:{V1}:/", {f"{V1}/cpu.cfs_quota_us": "-1", f"{V1}/cpu.cfs_period_us": "1"}, None),
    ],
)
def test_a_quota_limits_the_cores(monkeypatch, write, tmp_path, membership, files, limit):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    write("proc/self/cgroup", f"{membership}\n")
    for name, text in files.items():
        write(f"sys/fs/cgroup/{name}", text)
    assert core_limit(tmp_path) == limit


def test_an_affinity_limits_them_too(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5}, raising=False)
    assert core_limit(tmp_path) == 2
