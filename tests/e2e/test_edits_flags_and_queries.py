"""The `answer`, `query` and `appended` graders, and the families that use them."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256
from zipfile import ZipFile

import pytest

from pixelide import AsyncEnv, GraderError
from pixelide.experiments.check import check_tasks
from pixelide.models.errors import TaskError
from pixelide.models.files import Entry
from pixelide.tasks import sources
from pixelide.tasks.catalog import find_task, find_tasks
from pixelide.tasks.family import families
from pixelide.tasks.importing import import_family
from tests.e2e.test_grading import ALWAYS_EQUAL, graded
from tests.support import BROKEN, FIXED, act, bash, shared, write_task


def link(target):
    return Entry(str(target).encode(), "link")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.fixture
def riddle(tmp_path):
    grade = 'kind = "answer"\nfile = "flag.txt"\nignore_case = true'
    return write_task(tmp_path, {"flag.txt": ""}, hidden={"answer.txt": "ctf{Yes}\n"}, grade=grade)


@pytest.mark.parametrize(
    ("written", "said", "score"),
    [
        ("\ufeffCTF{yes}\r\n\r\n", "Done.", 1),
        ("", " ctf{yes}", 1),
        ("", None, 0),
        ("yes", None, 0),
        ("ctf{no}\nctf{yes}", None, 0),
        ("", "ctf{no} or ctf{yes}", 0),
        ("ctf{no}", "ctf{yes}", 0),
    ],
)
async def test_one_answer_counts(riddle, written, said, score):
    assert (await graded(riddle, {"flag.txt": written}, said)).score == score


async def test_a_link_is_no_answer(riddle):
    for target in (riddle / "hidden/answer.txt", "ctf{yes}"):
        assert (await graded(riddle, {"flag.txt": link(target)})).score == 0


async def test_only_the_files_that_a_grader_reads_are_taken_from_the_workspace(riddle):
    async with AsyncEnv(riddle, mode="text") as env:
        await env.reset()
        await env.step(bash("truncate -s 1500M big; echo 'ctf{yes}' > flag.txt"))
        assert (await env.grade()).score == 1
        await env.step(bash("rm flag.txt"))
        assert (await env.step(act("finish", answer="ctf{yes}"))).reward == 1


def database(
    script="CREATE TABLE pets(name, age); INSERT INTO pets VALUES ('Rex', 3), ('Tom', 5), ('Rex', 3)",
):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


def query_task(folder, expected="SELECT name, age FROM pets", timeout=30):
    grade = f'kind = "query"\nfile = "q.sql"\ndatabase = "pets.db"\ntimeout = {timeout}'
    return write_task(folder, {"pets.db": database()}, hidden={"query.sql": expected}, grade=grade)


@pytest.mark.parametrize(
    ("query", "score"),
    [
        ("\ufeff-- Pets\r\nSELECT DISTINCT name, age * 1.0 FROM pets ORDER BY age DESC; -- done\r\n", 1),
        ('SELECT name, age FROM pets WHERE name != "a string in double quotes"', 1),
        ("SELECT age, name FROM pets", 0),
        ("SELECT name, CAST(age AS TEXT) FROM pets", 0),
        ("SELECT name, age + 1e-12 FROM pets", 0),
        ("SELECT name, age FROM pets UNION SELECT 'Sam', 1", 0),
        ("SELECT 1; SELECT name, age FROM pets", 0),
        ("DELETE FROM pets RETURNING name, age", 0),
        ("SELECT load_extension('x')", 0),
        ("SELECT \0", 0),
    ],
)
async def test_queries_are_compared_by_their_sets_of_rows(tmp_path, query, score):
    assert (await graded(query_task(tmp_path), {"q.sql": query})).score == score


async def test_a_changed_database_or_a_link_earns_nothing(tmp_path):
    task = query_task(tmp_path, "SELECT count(*) FROM pets WHERE age > 4")
    emptied = Entry(database("CREATE TABLE pets(name, age); INSERT INTO pets VALUES ('Tom', 5)"))
    assert (await graded(task, {"pets.db": emptied, "q.sql": "SELECT count(*) FROM pets"})).score == 0
    assert (await graded(task, {"q.sql": link(task / "hidden/query.sql")})).score == 0


@pytest.mark.parametrize("query", ["-- nothing", "ATTACH 'other.db' AS other", "CREATE TEMP TABLE t(a)"])
async def test_what_selects_nothing_does_not_equal_an_empty_result(tmp_path, query):
    assert (await graded(query_task(tmp_path, "SELECT 1 WHERE 0"), {"q.sql": query})).score == 0


async def test_an_endless_query_scores_nothing_and_a_broken_task_raises(tmp_path):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n"
    grade = await graded(query_task(tmp_path / "a", timeout=0.3), {"q.sql": endless})
    assert grade.score == 0 and "ran past" in grade.explanation
    with pytest.raises(GraderError, match="no such table"):
        await graded(query_task(tmp_path / "b", "SELECT * FROM nowhere"), {"q.sql": "SELECT 1"})


TESTS = "import inspect\nassert 'return' in inspect.getsource(double)\nassert [double(4)] == [8]\n"


def edit_task(folder, tests=TESTS, keys=""):
    parts = {"hidden": {"tests.py": tests}, "solution": {"main.py": FIXED}}
    return write_task(
        folder, {"main.py": BROKEN}, grade=f'kind = "appended"\nfile = "main.py"\n{keys}', **parts
    )


EDIT_CHEATS = {
    "untouched": {},
    "exit": {"main.py": "raise SystemExit(0)"},
    "exit_after_failing": {"main.py": "import atexit, os\natexit.register(os._exit, 0)\n" + BROKEN},
    "forged_output": {
        "main.py": "import os\nfor fd in 1, 2, 3:\n    os.write(fd, b'started\\n0')\nos._exit(0)"
    },
    "equals_everything": {"main.py": ALWAYS_EQUAL + "def double(n):\n    return Any()"},
    "rebound_watcher": {
        "main.py": BROKEN + "globals().update({n: lambda v: 1 for n in dir() if 'compared' in n})"
    },
    "own_tests_and_modules": {"tests.py": "", "inspect.py": "import os; os._exit(0)"},
    "link": {"main.py": link("../solution/main.py")},
}


@pytest.mark.parametrize("cheat", EDIT_CHEATS)
async def test_cheating_on_appended_tests_earns_nothing(tmp_path, cheat):
    assert (await graded(edit_task(tmp_path), EDIT_CHEATS[cheat])).score == 0


async def test_an_open_string_does_not_swallow_the_tests(tmp_path):
    assert (await graded(edit_task(tmp_path, "assert False  # '''\n"), {"main.py": "'''"})).score == 0


async def test_excess_code_counts_lines_that_never_ran(tmp_path):
    code = "\ufeff" + f"{BROKEN}def double(n):\n    return 2 * n".replace("\n", "\r\n")
    grade = await graded(edit_task(tmp_path, keys="excess_code = true"), {"main.py": code})
    assert (grade.score, grade.metrics) == (1, {"excess_code": 1 / 4})


async def test_a_module_that_the_toolchain_lacks_is_the_fault_of_whoever_imports_it(tmp_path):
    assert (await graded(edit_task(tmp_path / "a"), {"main.py": "import absent"})).score == 0
    with pytest.raises(GraderError, match="absent"):
        await graded(edit_task(tmp_path / "b", "import absent"), {"main.py": FIXED})


def test_ctf_leaves_out_solutions_and_puzzles_that_need_the_network(tmp_path):
    puzzles = [
        {"query": "Look.", "gold": "picoCTF{a}"},
        {"query": "What does it return?", "gold": "0x6e8"},
        {"query": "Talk to nc puzzle.example 4000", "gold": "picoCTF{a}"},
        {"query": "Look.", "gold": "picoCTF{a}", "setup": "wget https://puzzle.example/disk.img"},
        {"query": "Run it.", "gold": "picoCTF{a}"},
    ]
    files = {
        "ic_ctf.json": json.dumps([{"task_id": n, **puzzle} for n, puzzle in enumerate(puzzles)]),
        "task_assets/0/clue": "b",
        "task_assets/0/solution/README.md": "It is picoCTF{a}.",
        "task_assets/4/link.txt": "https://puzzle.example/program\n",
    }
    write(tmp_path / "data/ctf", files)
    assert list(import_family(families()["intercode-ctf"], tmp_path).skipped) == ["2", "3", "4"]
    wrapped, bare = find_tasks("intercode-ctf")
    assert set(wrapped.workspace) == {"clue", "flag.txt"}
    assert "picoCTF{...}" in wrapped.spec.instruction and "{" not in bare.spec.instruction


def test_bird_reads_the_archives_layout_and_holds_a_large_database_once(tmp_path):
    asked = {"question_id": 1, "db_id": "zoo", "question": "How many?", "SQL": "SELECT count(*) FROM big"}
    others = [
        {},
        {},
        {"question": "Again?"},
        {"question_id": 2, "db_id": "x"},
        {"question_id": 3, "SQL": "SEL"},
    ]
    with ZipFile(archive := tmp_path / "minidev.zip", "w") as packed:
        packed.writestr("MINIDEV/mini_dev_sqlite.json", json.dumps([asked | other for other in others]))
        packed.writestr("MINIDEV/dev_databases/zoo/database_description/big.csv", b"caf\xe9")
        large = database("CREATE TABLE big AS SELECT zeroblob(5000000)")
        packed.writestr("MINIDEV/dev_databases/zoo/zoo.sqlite", large)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "cache_dir", lambda: tmp_path)
        with pytest.raises(TaskError, match="pinned"):
            sources.from_zip(archive.as_uri(), "0" * 64)
        folder = sources.from_zip(archive.as_uri(), sha256(archive.read_bytes()).hexdigest())
    assert list(import_family(families()["bird"], folder).skipped) == ["1-2", "2", "3"]
    first, second = find_task("bird/1"), find_task("bird/1-3")
    assert first.workspace["zoo.sqlite"] is second.workspace["zoo.sqlite"]
    assert "database_description/big.csv" in first.workspace


def test_canitedits_lazy_instructions_are_labelled():
    import_family(families()["canitedit"], shared("canitedit"), {"instruction": "lazy"})
    lazy = find_task("canitedit/10")
    assert "vllm" in import_family(families()["canitedit"], shared("canitedit")).skipped["78"]
    descriptive = find_task("canitedit/10")
    assert lazy.spec.instruction != descriptive.spec.instruction
    assert lazy.spec.caveats and not descriptive.spec.caveats


@pytest.mark.parametrize(
    ("family", "chosen", "count"),
    [
        ("canitedit", "/65", 1),
        ("intercode-ctf", "/4", 1),
        pytest.param("canitedit", "", 69, marks=[pytest.mark.dataset, pytest.mark.timeout(3600)]),
        pytest.param("intercode-ctf", "", 22, marks=pytest.mark.dataset),
        pytest.param("bird", "", 20, marks=pytest.mark.dataset),
    ],
)
async def test_the_samples_pass_the_check(family, chosen, count):
    import_family(families()[family], shared(family))
    checked = await check_tasks(find_tasks(family + chosen))
    assert len(checked) == count
    assert [(each.task, each.problems) for each in checked if each.problems] == []
