"""Processor time and memory."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.support import descendants

CORES = len(os.sched_getaffinity(0))


def summed(measure, pid=None):
    """Over a process and its descendants."""
    total = 0
    for process in (psutil.Process(pid), *descendants(pid)):
        with suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total


def pss(process):
    return process.memory_full_info().pss


def cpu_seconds(process):
    """With the children that it has waited for. Those that die with their sandbox count for nobody."""
    return sum(process.cpu_times()[:4])


def machine_cpu_seconds():
    """Of every process, ended or not, and of the kernel and Docker's engine. It needs an idle machine."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.irq + times.softirq


def machine_load(seconds):
    """In cores."""
    before = machine_cpu_seconds()
    time.sleep(seconds)
    return (machine_cpu_seconds() - before) / seconds


def until_quiet(patience):
    """Let earlier work end, so that it neither slows what comes next nor goes uncounted."""
    deadline = time.monotonic() + patience
    while machine_load(0.25) > 0.2 and time.monotonic() < deadline:
        pass


def memory():
    """In MB: our processes' PSS, and all that the machine cannot give out, which counts files in memory."""
    machine = psutil.virtual_memory()
    return {"pss": summed(pss) / 1e6, "machine": (machine.total - machine.available) / 1e6}


@contextmanager
def busy_cores():
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10**6))"
    with ExitStack() as stack:
        for _ in range(CORES):
            # Linux may share processors out by session, and each program in a sandbox has its own.
            spinner = subprocess.Popen([sys.executable, "-c", spin], start_new_session=True)
            stack.callback(stack.enter_context(spinner).kill)
        yield
