"""The kernel cache stays within its bound, within rlimits, and within cgroups."""

import sys

import pytest

from sonorant.runtime import executor
from sonorant_svm import cache
from support import call, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")
MB = 2**20
V1 = "memory.limit_in_bytes", "total_rss {}\ntotal_cache 999999999999\n", "9223372036854771712"
V2 = "memory.max", "anon {}\nfile 999999999999\n", "max"

# The kernel of these examples takes 550 MB, and the limit leaves 300 MB.
LIMITED_TRAINING = """
import resource, sys
import numpy as np, psutil
from sonorant import registry
from sonorant.interfaces.inversion import Examples
from sonorant.runtime.workspace import Workspace

X = np.random.default_rng(0).normal(size=(12_000, 2)).astype(np.float32)
with Workspace(jobs=1) as workspace:
    def train(x):
        svr = registry.create("regressor", "svr", tolerance=0.05)
        svc = registry.create("classifier", "svc")
        fitted = svr.fit(Examples(x, np.sin(x[:, :1]), x[:, :1]), workspace)
        scores = svc.fit(x, (x[:, 0] > 0).astype(int), 2, workspace).scores(x)
        error = abs(fitted.predict(x).means - np.sin(x[:, :1])).mean()
        return error, np.mean(scores.argmax(axis=1) == (x[:, 0] > 0))

    train(X[:1500])
    used = getattr(psutil.Process().memory_info(), sys.argv[2])
    kind = getattr(resource, sys.argv[1])
    resource.setrlimit(kind, (used + (300 << 20), resource.getrlimit(kind)[1]))
    print(*train(X))
"""


@pytest.mark.parametrize("limit", [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_default_svms_train_under_a_limit_that_their_kernel_exceeds(limit):
    error, accuracy = map(float, call(sys.executable, "-c", LIMITED_TRAINING, *limit).split())
    assert error < 0.06 and accuracy > 0.98


@pytest.mark.parametrize("limited", ["slurm/job/step", "slurm/job", ""])
@pytest.mark.parametrize(
    ("line", "mount", "files"), [("4:memory", "memory", V1), ("0:", "", V2)], ids=["v1", "v2"]
)
def test_a_limit_on_the_cgroup_or_a_parent_counts(
    limited, line, mount, files, tmp_path, monkeypatch
):
    limit_file, stat, unlimited = files
    for level in ("slurm/job/step", "slurm/job", "slurm", ""):
        limit = 50_100 * MB if level == limited else unlimited
        write(tmp_path / mount / level / limit_file, f"{limit}\n")
        write(tmp_path / mount / level / "memory.stat", stat.format(50_000 * MB))
    write(tmp_path / mount / "slurm/other-job" / limit_file, "1\n")
    listing = write(tmp_path / "cgroup", f"5:cpu,cpuacct:/elsewhere\n{line}:/slurm/job/step\n")
    monkeypatch.setattr(executor, "_PROCESS_CGROUPS", listing)
    monkeypatch.setattr(executor, "_CGROUP_ROOT", tmp_path)
    assert executor.available_megabytes() == 100


@pytest.mark.parametrize(
    ("requested", "available", "expected"),
    [
        (None, 500_000, cache.DEFAULT_MEGABYTES),
        (None, 1000, 500),
        (1000, 600, 300),
        (12_000, 16_000, 12_000),
    ],
)
def test_the_cache_is_bounded_and_fits(requested, available, expected, monkeypatch):
    monkeypatch.setattr(cache, "available_megabytes", lambda: available)
    assert cache.cache_megabytes(requested) == expected
