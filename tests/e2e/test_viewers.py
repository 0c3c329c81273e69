"""PDFs and tables in the IDE, and the program that reads them."""

import json
import subprocess

import numpy as np

from pixelide.runtime import conda
from pixelide.runtime.places import asset
from tests.support import bash, key, palette, typed

MARKUP = "<img src=x onerror=document.body.remove()>"
BOOK = f"""
import datetime, openpyxl
book = openpyxl.Workbook()
book.active.title = "Sales"
book.active.append(["north", 0.1 + 0.2, 0.25, datetime.datetime(2020, 1, 2), "=B1*2"])
book.active["C1"].number_format = "0%"
book.create_sheet("<b>Costs")["B3"] = {MARKUP!r}
book.save("book.xlsx")
"""


def own_python(folder, *arguments, **options):
    command = [conda.installed("devtools") / "bin/python", "-I", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def read(path, tab=0, first=0):
    request = json.dumps({"file": str(path), "tab": tab, "first": first})
    done = own_python(path.parent, asset("extension/python/viewing/documents.py"), input=request)
    return done.stderr or json.loads(done.stdout)


def pdf(*colours):
    """A page of each colour, with its number on it."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(colours)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(colours)}>>"]
    for n, colour in enumerate(colours):
        ink = f"{colour} rg 0 0 400 300 re f 0 g BT /F 24 Tf 20 260 Td (Leaf {n + 1}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 300]/Resources{font}/Contents {4 + 2 * n} 0 R>>",
            f"<</Length {len(ink)}>>stream\n{ink}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def test_pdfs_workbooks_and_csv_files_are_drawn_by_the_end_of_the_step(shared_ide, tmp_path):
    own_python(tmp_path, "-c", BOOK, check=True)
    files = {
        "report.pdf": pdf(*["1 0 0"] * 10, "0 0 1"),
        "book.xlsx": (tmp_path / "book.xlsx").read_bytes(),
        "long.csv": "".join(f"row {n},x\n" for n in range(1, 1001)),
    }
    vscode = shared_ide(files, cold=True, mode="assisted", marks=True, settle_timeout=30)

    def fills_the_editor(colour):
        return np.all(vscode.obs["screenshot"] == colour, axis=-1).mean() > 0.3

    assert fills_the_editor((255, 0, 0))
    vscode.click("button", "Next")
    assert fills_the_editor((0, 0, 255))
    vscode.click("tab", "Text")
    assert "Leaf 11" in vscode.said("dom")

    vscode.do(key("ctrl+p"), typed("book.xlsx\n"))
    assert "north" in vscode.said("dom")
    vscode.click("tab", "<b>Costs")
    assert MARKUP in vscode.said("dom")

    assert vscode.do(key("ctrl+p"), typed("long.csv\n"))["path"] == "long.csv"
    vscode.do(*palette("Open as Table"))
    assert "rows 1–200" in vscode.said("dom")
    vscode.click(None, "Go to row")
    vscode.do(typed("999\n"))
    assert "rows 999–1000 of 1000" in vscode.said("dom")
    vscode.do(bash("echo appended >> long.csv"))
    assert "of 1001" in vscode.said("dom")


def test_cells_read_as_a_spreadsheet_program_shows_them(tmp_path):
    own_python(tmp_path, "-c", BOOK, check=True)
    assert read(tmp_path / "book.xlsx")["items"] == [["north", "0.3", "25%", "2020-01-02", "=B1*2"]]
    for encoding, delimiter in (("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")):
        (path := tmp_path / "A.CSV").write_bytes(f'é{delimiter}"a,\nb"\r\n1\r\n'.encode(encoding))
        assert read(path)["items"] == [["é", "a,\nb"], ["1"]]


def test_a_huge_or_damaged_file_says_what_is_not_shown(tmp_path):
    (tmp_path / "wide.csv").write_text("x" * 600 + ",y" * 400)
    excerpt = read(tmp_path / "wide.csv")
    assert excerpt["items"][0][0].endswith("[100 more characters]")
    assert len(excerpt["items"][0]) == 300 and "300 columns" in excerpt["note"]
    for name in ("bad.pdf", "bad.xlsx"):
        (tmp_path / name).write_text("nonsense")
        assert read(tmp_path / name).startswith(f"{name} cannot be shown.")
