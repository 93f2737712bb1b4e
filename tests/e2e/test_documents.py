"""Notebooks by cells, and PDFs by pages."""

import json
import subprocess

import pytest
from test_code import TOOLS

DOT = "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs="


def notebook():
    outputs = [
        {"output_type": "display_data", "metadata": {}, "data": {"image/gif": DOT + "\n", "text/plain": ["<Figure>"]}},
        {"output_type": "error", "ename": "Oops", "evalue": "bad", "traceback": ["\x1b[31mat line 1\x1b[0m"]},
    ]
    cells = [
        {"cell_type": "markdown", "id": "top", "metadata": {"source": "],"}, "source": ['# "Thé\\']},
        {
            "cell_type": "code",
            "execution_count": 1,
            "id": "plot",
            "metadata": {},
            "outputs": outputs,
            "source": ["draw()"],
        },
    ]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


STYLES = {
    "jupyter": lambda book: (json.dumps(book, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode(),
    "windows": lambda book: json.dumps(book, indent="\t", sort_keys=True).replace("\n", "\r\n").encode("utf-8-sig"),
    "one line": lambda book: json.dumps(book, separators=(",", ":"), sort_keys=True).encode(),
}


def test_a_notebook_is_read_by_cells(adze):
    adze.write("n.IPYNB", STYLES["windows"](notebook()))
    tools = adze.pipe()
    whole = tools("read_file", path="n.IPYNB")
    assert "[Cell 2, id plot, code]\ndraw()" in whole["text"] and "\nat line 1\nOops: bad" in whole["text"]
    assert (
        DOT not in whole["text"]
        and "images" not in whole
        and len(tools("read_file", path="n.IPYNB", cell=2)["images"]) == 1
    )
    assert "nbformat" in tools("read_file", path="n.IPYNB", query="nbformat")["text"]
    assert tools("read_file", path="n.IPYNB", cell="3")["error"] == "not_found"


def change_cells(adze, saved):
    book, tools = notebook(), adze.pipe()
    path, cells = adze.write("n.ipynb", saved(book)), book["cells"]
    assert tools("edit_notebook", path="n.ipynb", cell=1, action="delete")["error"] == "not_read"
    tools("read_file", path="n.ipynb")

    def edit(cell, action, **more):
        tools.data("edit_notebook", path="n.ipynb", cell=cell, action=action, **more)
        return json.loads(path.read_bytes())["cells"]

    cells[1]["source"] = ["é = 1\n", "é"]
    edit("plot", "replace", source="é = 1\né")
    yield path, book
    for cell, place in (("plot", 2), (0, 0), ("top", 2)):
        made = edit(cell, "insert", source="x")[place]
        cells.insert(
            place,
            {
                "cell_type": "code",
                "execution_count": None,
                "id": made["id"],
                "metadata": {},
                "outputs": [],
                "source": ["x"],
            },
        )
        yield path, book
    cells[3] = {"cell_type": "markdown", "id": "plot", "metadata": {}, "source": []}
    edit("plot", "replace", source="", type="markdown")
    yield path, book
    for place in (4, 0, 1):
        del cells[place]
        edit(place + 1, "delete")
        yield path, book


@pytest.mark.parametrize("saved", STYLES.values(), ids=STYLES)
def test_a_changed_notebook_is_as_its_own_writer_would_save_it(adze, saved):
    for path, book in change_cells(adze, saved):
        assert path.read_bytes() == saved(book)


@pytest.mark.interop
def test_changed_notebooks_are_valid(adze):
    copies = [
        adze.write(f"{number}.copy", path.read_bytes())
        for number, (path, _) in enumerate(change_cells(adze, STYLES["jupyter"]))
    ]
    check = "import json, nbformat, sys\nfor name in sys.argv[1:]: nbformat.validate(json.load(open(name)))"
    assert (
        subprocess.run([TOOLS / "python/bin/python", "-W", "error", "-c", check, *copies], check=False).returncode == 0
    )


def test_a_pdf_is_read_by_pages(adze):
    draw = "import matplotlib.backends.backend_pdf as p, matplotlib.figure as f\nwith p.PdfPages('a.pdf') as pdf:\n"
    draw += "  for n in range(1, 23): page = f.Figure(); page.text(0.5, 0.5, f'word{n}' * (n != 2)); pdf.savefig(page)"
    subprocess.run(["/usr/bin/python3", "-c", draw], cwd=adze.work, env=adze.env, check=True)
    tools = adze.pipe()
    start = tools("read_file", path="a.pdf")["text"]
    assert (
        "[Page 20]\nword20" in start and "word21" not in start and 'pages: "21-' in start and "may be a scan" in start
    )
    adze.write("b.PDF", b"\r\n" + (adze.work / "a.pdf").read_bytes())
    assert "`query` and `offset` do nothing" in tools("read_file", path="b.PDF", query="word22")["text"]
    assert tools("read_file", path="a.pdf", pages="22-30")["text"] == "[Page 22]\nword22\n"
    assert {tools("read_file", path="a.pdf", pages=pages)["error"] for pages in ("1-21", "0", "5-3", "x", 23)} == {
        "invalid_arguments"
    }
