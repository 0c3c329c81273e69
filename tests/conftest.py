from contextlib import ExitStack
from itertools import count

import pytest

import pixelide
from tests.support import Driver, write_task


@pytest.fixture(autouse=True, scope="module")
def _own_folders(tmp_path_factory):
    """Tests share the installed runtime, and nothing else of the user's or of another module's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def ide(tmp_path):
    """Start the real IDE on a task folder, or on some files with the first one open."""
    numbers = count()
    with ExitStack() as stack:

        def start(task=None, *, open=None, **options):
            if task is None or isinstance(task, dict):
                files = task or {"a.txt": ""}
                task = write_task(
                    tmp_path / f"task{next(numbers)}", files, open=list(files)[:1] if open is None else open
                )
            return Driver(stack.enter_context(pixelide.Env(task, **{"max_steps": None, **options})))

        yield start
