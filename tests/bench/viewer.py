"""Open a 250-step trace in a run of 5,400 episodes: python -m tests.bench.viewer [FOLDER TO KEEP]

Each try has a new server and a new browser context, so neither has read or cached anything.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageDraw

from pixelide.models.state import Mark
from tests.bench.report import EDITOR, MARK, write_paper_run
from tests.support import act
from tests.viewer import Scripted, viewer_on
from tests.visitor import chromium

STEPS, TRIES, TARGET_SECONDS = 250, 5, 1
PAINTED = """async (selector) => {
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector(selector)) await frame();
    await frame();
    await frame();
}"""


class Busy(Scripted):
    """Every frame differs and is full of text, at the paper's size, with 120 marks."""

    marks = (Mark(**MARK),) * 120
    page = Image.new("RGB", (1920, 1080), "#1f1f1f")
    ImageDraw.Draw(page).text(
        (0, 0), "\n".join(f"total_{n} = index + {n**9} " * 6 for n in range(75)), "#9cdcfe"
    )

    def screen(self):
        return np.roll(self.page, self._steps, axis=0), self.marks


def write_long_trace(run):
    trace = Busy(run / "episodes", "long/0", text=EDITOR["text"])
    for number in range(STEPS):
        editor = {"text": f"{EDITOR['text']}# {number}\n"}
        trace.step(act("click", x=number, y=300), editor=editor, annotations={"reasoning": "Go on. " * 200})
    trace.end()


def timed(page, action, selector):
    start = time.perf_counter()
    action()
    page.evaluate(PAINTED, selector)
    return time.perf_counter() - start


def from_a_link(page, link, episode):
    address = f"{link}#episode={episode}&step={STEPS - 1}"
    opened = timed(page, lambda: page.goto(address, wait_until="commit"), "[data-gesture]")
    assert page.locator(".timeline li").count() == STEPS + 2
    stepped = timed(page, lambda: page.keyboard.press("ArrowRight"), f"[data-position='{STEPS}']")
    return {"a link to the trace": opened, "the next step, while the list loads": stepped}


def from_the_list(page, link, _):
    first = timed(page, lambda: page.goto(link, wait_until="commit"), "tbody a")
    rest = timed(page, page.get_by_text("5,401 episodes").filter(has_not_text="reading").wait_for, "tbody a")
    page.get_by_label("Search").fill("long/0")
    row = page.get_by_role("link", name="long/0")
    row.wait_for()
    opened = timed(page, row.click, ".frame")
    return {"the list's first rows": first, "the whole list": first + rest, "a click on the trace": opened}


def main(folder):
    run = folder / "run"
    if not run.exists():
        write_long_trace(write_paper_run(run))
    episode = next(run.glob("episodes/long-*")).relative_to(run)
    times = {}
    with chromium() as browser:
        for way in [from_a_link] * TRIES + [from_the_list] * 3:
            with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
                page, start = context.new_page(), time.perf_counter()
                with viewer_on(run) as link:
                    measured = {
                        "the command's start": time.perf_counter() - start,
                        **way(page, link, episode),
                    }
            for name, seconds in measured.items():
                times.setdefault(name, []).append(seconds)
    for name, each in times.items():
        print(f"{name}: median {median(each):.2f} s, from {min(each):.2f} to {max(each):.2f}")
    share = median(times["a link to the trace"]) / TARGET_SECONDS
    print(f"Opening takes {share:.2f} of the {TARGET_SECONDS} s allowed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
