"""Run a test script, and print the secret from standard input only if it takes its own way out to success.

Tasks choose their Python, so this keeps to what old ones have.
"""

import json
import os
import sys
import types
import unittest


def is_rigged(result_class: type) -> bool:
    class MustFail(unittest.TestCase):
        def runTest(self) -> None:
            self.assertEqual(1, 2)

    result = result_class()
    MustFail().run(result)
    return bool(result.wasSuccessful())


def main() -> None:
    orders = json.load(sys.stdin)
    write, leave, out, result_class = os.write, sys.exit, os.dup(1), unittest.TestResult
    os.dup2(2, 1)
    write(out, b"started\n")
    reached = []

    def note_arrival() -> None:
        reached.append(True)
        sys.exit = leave

    script = types.ModuleType("__main__")
    vars(script).update({"__file__": os.path.abspath(orders["file"]), orders["mark"]: note_arrival})  # noqa: PTH100
    sys.modules["__main__"], sys.argv = script, [orders["file"]]
    sys.path.insert(0, os.getcwd())  # noqa: PTH109
    try:
        exec(compile(orders["source"], orders["file"], "exec"), vars(script))
    except SystemExit as ending:
        if not ending.code and reached and not is_rigged(result_class):
            write(out, orders["secret"].encode())
        raise


if __name__ == "__main__":
    main()
