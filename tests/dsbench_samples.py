"""Made-up data in DSBench's official layout. Only the competitions' names and columns are real."""

import json
import zipfile
from io import BytesIO

_OFFICE = "http://schemas.openxmlformats.org"


def zipped(files):
    with zipfile.ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def table(header, rows):
    return "".join(f"{','.join(map(str, row))}\n" for row in [[header], *rows])


def workbook(numbers):
    """One sheet with one column."""
    main, links = f"{_OFFICE}/spreadsheetml/2006/main", f"{_OFFICE}/officeDocument/2006/relationships"
    link = (
        f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{links}/{{}}" Target="{{}}"/></Relationships>'
    )
    rows = "".join(f'<row r="{n}"><c r="A{n}"><v>{v}</v></c></row>' for n, v in enumerate(numbers, 1))
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
            '<Override PartName="/xl/workbook.xml" ContentType="application/vnd.openxmlformats-'
            'officedocument.spreadsheetml.sheet.main+xml"/></Types>',
            "_rels/.rels": link.format("officeDocument", "xl/workbook.xml"),
            "xl/_rels/workbook.xml.rels": link.format("worksheet", "sheet1.xml"),
            "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{links}"><sheets>'
            '<sheet name="Sales" sheetId="1" r:id="r1"/></sheets></workbook>',
            "xl/sheet1.xml": f'<worksheet xmlns="{main}"><sheetData>{rows}</sheetData></worksheet>',
        }
    )


def _competition(name, columns, target):
    key, feature, value = columns.split(",")
    train, test = range(1, 200, 2), range(0, 200, 10)
    return {
        f"data/task/{name}.txt": f"Predict {value} from {feature}.",
        f"data/data_resplit/{name}/train.csv": table(columns, [(n, n, target(n)) for n in train]),
        f"data/data_resplit/{name}/test.csv": table(f"{key},{feature}", [(n, n) for n in test]),
        f"data/data_resplit/{name}/sample_submission.csv": table(f"{key},{value}", [(n, 0) for n in test]),
        f"data/answers/{name}/test_answer.csv": table(f"{key},{value}", [(n, target(n)) for n in test]),
    }


def write_dsbench(root):
    ends = {"titanic": (0.5, 1.0), "bike-sharing-demand": (5.0, 0.0)}
    challenge = {
        "id": "00000901",
        "questions": ["question1", "question2", "question3", "question4"],
        "answers": ["B", 4200, {"Best month": 3, "Sales": 1900}, "A"],
    }
    questions = {
        "introduction.txt": "A stall’s workbook lists its sales in £, one row for each month.".encode(
            "cp1252"
        ),
        "question1.txt": "Which month sold least?\r\nA) The first\r\nB) The second\r\nC) The third\r\n",
        "question2.txt": "\ufeffWhat were the total sales in £?",
        "question3.txt": "Which month sold most, and how much?",
        "Stall.xlsx": workbook([1200, 1100, 1900]),
        "Stall-Answers.xlsx": workbook([4200]),
        ".DS_Store": "",
    }
    files = {
        "data_modeling/data.json": "".join(
            json.dumps({"name": n}) + "\n" for n in [*ends, "dont-overfit-ii"]
        ),
        "data_modeling/data.zip": zipped(
            _competition("titanic", "PassengerId,Fare,Survived", lambda n: int(n > 95))
            | _competition("bike-sharing-demand", "datetime,temp,count", lambda n: 3 * n + 5)
        ),
        "data_modeling/save_performance.zip": zipped(
            {
                f"save_performance/{kind}/{name}/result.txt": str(value)
                for name, values in ends.items()
                for kind, value in zip(("baseline", "GT"), values, strict=True)
            }
        ),
        "data_analysis/data.json": json.dumps(challenge) + "\n",
        "data_analysis/data.zip": zipped({f"data/00000901/{name}": c for name, c in questions.items()}),
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root
