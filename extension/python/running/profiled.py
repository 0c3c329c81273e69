"""profiled.py REPORT PROGRAM [ARGUMENT...]: run a program under cProfile, and write its functions as JSON.

It runs on the task's interpreter, which may be as old as 3.6. SIGUSR2 ends it with the profile so far.
"""

import cProfile
import os
import signal
import sys
import types
from contextlib import suppress


def write_report(profiler: cProfile.Profile, report: str) -> None:
    profiler.create_stats()
    # Not before the run, where the program should pay for its own imports; and not from its folder.
    sys.path[:] = LIBRARY_PATH
    import json

    functions = [
        {"path": path if line else "", "line": line, "name": name, "calls": calls, "own": own, "total": total}
        for (path, line, name), (_, calls, own, total, callers) in profiler.stats.items()
        # This script's own calls are not the program's.
        if path != __file__ and (line or any(caller[0] != __file__ for caller in callers))
    ]
    with open(report, "w", encoding="utf-8") as file:  # noqa: PTH123
        json.dump(functions, file)


def main() -> None:
    report, program = sys.argv[1:3]
    del sys.argv[:2]
    sys.path[0] = os.path.dirname(os.path.realpath(program))  # noqa: PTH120
    # A real __main__, or the program could not pickle its own classes.
    module = types.ModuleType("__main__")
    module.__file__ = program
    sys.modules["__profiler__"], sys.modules["__main__"] = sys.modules["__main__"], module
    profiler = cProfile.Profile()
    process = os.getpid()

    def cut_short(*_: object) -> None:
        profiler.disable()
        write_report(profiler, report)
        with suppress(Exception):
            sys.stdout.flush()
        os._exit(1)

    signal.signal(signal.SIGUSR2, cut_short)
    try:
        with open(program, "rb") as file:  # noqa: PTH123
            code = compile(file.read(), program, "exec", dont_inherit=True)
        profiler.enable()
        try:
            exec(code, vars(module))
        finally:
            profiler.disable()
    except Exception as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)
    finally:
        if os.getpid() == process:
            search_path = sys.path[:]
            write_report(profiler, report)
            sys.path[:] = search_path


LIBRARY_PATH = sys.path[1:]

if __name__ == "__main__":
    main()
