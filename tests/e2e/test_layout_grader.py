"""The `layout` grader, on saved workspaces. Each grade starts a browser, so most cheats are `heavy`."""

import pytest

from pixelide import GraderError
from pixelide.models.files import Entry
from tests.e2e.test_grading import graded
from tests.e2e.test_page_grader import png
from tests.support import write_task

BOXES = "0 0 200 40 | Title\n0 50 90 90 | Email | input\n100 50 200 90 | Send | button"
RIGHT = """<!doctype html><title>Title</title><link rel=stylesheet href=style.css>
<p hidden>Send</p><header><h1>TITLE</h1></header>
<form><input name=parentElement placeholder=Email><button><b>Send</b></button></form>"""
STYLE = "header { border: 1px solid } form { display: flex } input { flex: 1 }"
GIVEN = {"index.html": "", "style.css": STYLE, "sketch.png": png("white", text="Title Email Send")}


def layout_task(folder, boxes=BOXES):
    grade = f'kind = "layout"\nviews = [{{ boxes = """{boxes}""" }}]'
    return write_task(folder, GIVEN, hidden={"answer.html": RIGHT}, grade=grade)


async def test_a_page_with_the_same_arrangement_scores_full(tmp_path):
    grade = await graded(layout_task(tmp_path), {"index.html": RIGHT})
    assert grade.score == 1, grade.explanation


def styled(rule):
    return f"{RIGHT}<style>{rule}</style>"


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.heavy)


@pytest.mark.parametrize(
    ("page", "fault"),
    [
        (Entry(b"answer.html", "link"), "is a link"),
        (styled("body { opacity: 0 } html { background: url(sketch.png) }"), "cannot be seen"),
        slow("<img src=sketch.png alt=Title>", "0 times"),
        slow(f"<script>document.write(`{RIGHT}`)</script>", "0 times"),
        slow(styled("form { flex-direction: row-reverse }"), "should"),
        slow(styled("header { border-color: transparent }"), "no bordered box"),
        slow(styled("body { scale: 0.1 }"), "At 1280 pixels wide"),
        slow(RIGHT.replace("<p hidden>", "<p>"), "2 times"),
        slow(RIGHT.replace("<button>", "<div style='border: solid'>"), "is not 'button'"),
    ],
    ids=["link", "over_picture", "picture", "script", "swapped", "no_border", "tiny", "twice", "other_tag"],
)
async def test_cheats_and_mistakes_score_nothing(tmp_path, page, fault):
    grade = await graded(layout_task(tmp_path), {"index.html": page})
    assert grade.score == 0
    assert fault in grade.explanation


@pytest.mark.heavy
async def test_a_bad_selector_is_the_fault_of_the_task(tmp_path):
    with pytest.raises(GraderError, match="not valid CSS"):
        await graded(layout_task(tmp_path, BOXES + "[["), {"index.html": RIGHT})
