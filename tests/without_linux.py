"""python -m tests.without_linux CODE: run it without what Linux has and Windows lacks."""

import asyncio
import os
import signal
import socket
import sys
from importlib import import_module

# These ask which system they are on, and take another way there. Here they need what is about to go.
_PORTABLE = ["filelock", "platformdirs", "psutil", "subprocess"]
_MODULES = ["fcntl", "grp", "mss", "pty", "pwd", "rattler", "resource", "termios", "tty", "xcffib"]
_OF_OS = ["fork", "getegid", "geteuid", "getgid", "getuid", "killpg", "memfd_create", "mkfifo", "pidfd_open"]
_OF_OS += ["sched_getaffinity", "setsid", "pipe2", "O_DIRECTORY", "O_PATH", "O_TMPFILE"]
_NAMES = {os: _OF_OS, signal: ["SIGKILL", "SIGSTOP", "SIGHUP", "pidfd_send_signal"], socket: ["send_fds"]}


def _unsupported(*_, **__):
    raise NotImplementedError


def main():
    for name in _PORTABLE:
        import_module(name)
    sys.modules.update(dict.fromkeys(_MODULES))
    for module, names in _NAMES.items():
        for name in names:
            vars(module).pop(name, None)
    pair, family = socket.socketpair, socket.AF_UNIX
    socket.socketpair = lambda: pair(family)  # An event loop wakes itself through one, on Windows over TCP.
    del socket.AF_UNIX
    for name in (
        "add_signal_handler",
        "remove_signal_handler",
        "create_unix_connection",
        "create_unix_server",
    ):
        setattr(asyncio.SelectorEventLoop, name, _unsupported)
    code = sys.argv.pop(1)
    exec(code, {"__name__": "__main__"})


if __name__ == "__main__":
    main()
