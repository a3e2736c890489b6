"""A container's limit counts, in either version of Linux's control groups."""

import psutil
import pytest

from kg import memory
from kg.errors import InputError

VERSION_2 = {
    "proc/self/cgroup": "0::/pod/job\n",
    "sys/fs/cgroup/pod/job/memory.max": "max\n",
    "sys/fs/cgroup/pod/job/memory.current": "100\n",
    "sys/fs/cgroup/pod/job/memory.stat": "inactive_file 0\n",
    "sys/fs/cgroup/pod/memory.max": "5000\n",
    "sys/fs/cgroup/pod/memory.current": "3000\n",
    "sys/fs/cgroup/pod/memory.stat": "anon 2000\ninactive_file 1000\n",
}
#: The container sees its own group at the top, and is told the host's name for it.
VERSION_1 = {
    "proc/self/cgroup": "4:memory:/docker/abc\n1:cpu,cpuacct:/docker/abc\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "5000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "3000\n",
    "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 1000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_job_is_refused_at_the_containers_limit(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    assert (memory.total_memory(), memory.free_memory()) == (5000, 3000)
    with pytest.raises(InputError, match="Training needs"):
        memory.require_room("Training", 3001, "load fewer files")


def test_with_no_control_group_the_machine_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    assert memory.total_memory() == psutil.virtual_memory().total
