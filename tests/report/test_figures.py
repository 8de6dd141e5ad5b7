"""Legends explain their marks, tick labels never touch, and no text turns into boxes unsaid."""

import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

import rocstrata
from rocstrata.report import figures
from rocstrata.report.content import Drawing
from rocstrata.report.figures import fonts
from rocstrata.symbols import A_Z

LONG = [f"University Hospital of Somewhere {i}" for i in range(45)]
RARE = "\U000f1234\U000f1235"  # for private use, and so in no ordinary font


@pytest.fixture(scope="module")
def report():
    cases = rocstrata.load_example()[["truth", "o"]]
    return rocstrata.compare(cases, threshold=0.5)


@pytest.fixture
def draw(report):
    def drawn(kind, frame, axis=""):
        drawing = Drawing(
            kind, "", lambda: frame.assign(panel=""), report._contents.paper.style, axis
        )
        return figures.draw(drawing, None, None)

    return drawn


def estimates(names, **more):
    return pd.DataFrame({"name": names, "estimate": 0.5, "low": 0.4, "high": 0.6} | more)


def explained(legend):
    return [text.get_text() for text in legend.get_texts()]


def test_a_legend_explains_a_curves_marks(report):
    marks = ["Chance", "Pointwise 95% CI", "Observed", "Cut-off"]
    assert explained(report.plot("roc").legends[0]) == marks
    report.plot("roc", ax=(ax := Figure().add_subplot()))
    area, *rest = explained(ax.get_legend())
    assert ("0.950" in area, rest) == (True, marks)


@pytest.mark.parametrize(
    ("columns", "marks"),
    [
        (
            {"significant": [True, False, False], "null": -0.1, "equal": 0},
            ["Significant", "Not significant", "No difference", "Margin"],
        ),
        ({"shape": ["", "diamond", "range"]}, ["Estimate", "Mean", "Prediction interval"]),
        ({"equal": 0.5}, ["Estimate", "Overall"]),
    ],
)
def test_a_legend_explains_a_forests_marks(columns, marks, draw):
    legend = draw("forest", estimates(list("abc"), **columns)).legends[0]
    assert [text.split(",")[0] for text in explained(legend)] == marks


def assert_apart(figure):
    """Measured on the drawn labels, across the direction in which they run."""
    figure.draw_without_rendering()
    (ax,) = figure.axes
    for side, axis in enumerate((ax.xaxis, ax.yaxis)):
        labels = axis.get_ticklabels()
        angle = np.radians(labels[0].get_rotation())
        places = ax.transData.transform([text.get_position() for text in labels])[:, side]
        for text in labels:
            text.set_rotation(0)
        sizes = [text.get_window_extent().size[1 if angle else side] for text in labels]
        gaps = np.abs(np.diff(places)) * (np.sin(angle) or 1)
        assert all(gaps > [sum(two) / 2 for two in pairwise(sizes)])
        assert len({text.get_text() for text in labels}) == len(labels) > 1


@pytest.mark.parametrize("names", [LONG[:3], LONG[:9], LONG, ["WWWWWWWW", *"abcd", "MMMMMMMM"]])
def test_names_never_touch(names, draw):
    baseline = [True] + [False] * len(names)
    assert_apart(draw("monitor", estimates(["", *names], baseline=baseline, shifted=False)))


def test_nor_do_those_of_a_matrix_or_long_numbers(draw):
    cells = [{"row": a, "column": b, "value": 1} for a in LONG[:25] for b in LONG[:25]]
    assert_apart(draw("confusion", pd.DataFrame(cells)))
    assert_apart(draw("forest", estimates(LONG[:2], estimate=0.0, low=-0.0011, high=0.0009)))


def test_users_text_is_no_formula(draw):
    figure = draw("forest", estimates([r"$\nosuch$ _a", f"{A_Z} of $5^$"]), r"$\nosuch$")
    picture = figures.encode(figure, "svg").decode()
    assert picture.count('xlink:href="#DejaVuSans-') > picture.count("$") > 0


def test_text_without_a_font_is_named(draw):
    with pytest.warns(UserWarning, match=f"boxes in '{RARE}':"):
        draw("forest", estimates([RARE, "Zürich"]))
    with warnings.catch_warnings(action="error"):
        draw("forest", estimates(["Zürich", "Αθήνα", "Київ"]), A_Z)


def test_the_command_warns_in_one_line(run, write):
    cases = rocstrata.load_example()[["truth", "o"]].assign(site=[RARE, "b"] * 284 + ["b"])
    path = write(cases.to_csv(index=False))
    result = run("compare", path, "--by", "site", "--out", "a.svg", "--out", "a.pdf")
    (line,) = [line for line in result.err.splitlines() if "boxes" in line]
    assert (result.code, line.startswith("Warning: "), RARE in line) == (0, True, True)


@pytest.fixture
def rare_font(tmp_path, monkeypatch):
    """A font whose two characters are triangles of different heights."""
    glyphs = {}
    for name, height in ((".notdef", 100), ("low", 300), ("high", 700)):
        pen = TTGlyphPen(None)
        pen.moveTo((0, 0))
        pen.lineTo((400, height))
        pen.lineTo((800, 0))
        pen.closePath()
        glyphs[name] = pen.glyph()
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(dict(zip(map(ord, RARE), ("low", "high"), strict=True)))
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (900, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "psName": "Triangles"})
    font.setupOS2(usWeightClass=400)
    font.setupPost()
    font.save(path := str(tmp_path / "triangles.ttf"))
    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", lambda: [path])
    fonts._add_new_fonts.cache_clear()


def test_a_newly_installed_font_fills_in(rare_font, draw, caplog):
    with warnings.catch_warnings(action="error"):
        low, high = (draw("forest", estimates([f"{A_Z} {c}"], heading=RARE)) for c in RARE)
    assert figures.encode(low, "png") != figures.encode(high, "png")
    assert b"Triangles" in figures.encode(low, "pdf")
    assert not caplog.records
