from contextlib import ExitStack, closing
from functools import partial
from itertools import count

import pytest

import pixelide
from tests.shared_ide import SharedIde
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


def pytest_collection_modifyitems(items):
    """Tests that share an IDE run in a row, and first, since xdist's workers steal from the end."""
    items.sort(key=lambda item: "shared_ide" not in item.fixturenames)


@pytest.fixture(scope="session")
def _workers_ide(tmp_path_factory):
    with closing(SharedIde(tmp_path_factory.mktemp("blank"))) as shared:
        yield shared


@pytest.fixture(autouse=True)
def _no_idle_ide(request, _workers_ide):
    """It would cost processor time, and other tests count and kill their own processes."""
    if "shared_ide" not in request.fixturenames:
        _workers_ide.close()


@pytest.fixture
def shared_ide(request, monkeypatch, _workers_ide):
    """Like `ide` on some files, but in an IDE that is already up. A second call takes it from the first.

    Use `ide` for a task, for other options, for a test of starting, recovery or first frames, and for one
    that changes the browser itself, as zoom and full screen do.
    """
    failures = request.session.testsfailed
    yield partial(_workers_ide.lend, monkeypatch)
    if request.session.testsfailed > failures:
        _workers_ide.close()
