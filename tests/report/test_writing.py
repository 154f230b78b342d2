import base64
import csv
import html
import itertools
import re
import shutil
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from scipy import stats

from jaxfd.errors import InputError
from jaxfd.report import gallery, write_report

NONE, SMOTE = [0.70, 0.74, 0.72, 0.80, 0.66], [0.80, 0.82, 0.85, 0.86, 0.79]
HOSTILE = "<b>$x_1%&", "=1+1", "内圈故障"


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def page(folder):
    return (folder / "report.html").read_text("utf-8")


def drawings(folder):
    return [base64.b64decode(svg).decode() for svg in re.findall('base64,(.*?)"', page(folder))]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def plain(study, saved, tmp_path_factory):
    smote = {"sampler": "smote", "published": {"accuracy": 0.9972}}
    results = study(({}, NONE), (smote, SMOTE), ({"recipe": "linear"}, NONE), citation="Li, 2024")
    folder = saved(results, tmp_path_factory.mktemp("plain")).path
    return folder, write_report(folder)


@pytest.fixture(scope="module")
def hostile(study, saved, tmp_path_factory):
    """Leaky, precut and unfinished, with failures, and with markup in every text."""
    settings = [
        ({"split": "window", "snr": snr, "sampler": sampler}, scores)
        for snr in (0, 4)
        for sampler, scores in zip(HOSTILE, ([0.9, 0.8], [0.7, None], [None, ...]), strict=True)
    ]
    results = study(*settings, labels=HOSTILE, precut=True, title=HOSTILE[0], notes=[HOSTILE[0]])
    folder = saved(results, tmp_path_factory.mktemp("hostile")).path
    return folder, write_report(folder)


def test_the_tables_hold_scipys_intervals(plain):
    best, control, baseline = table(plain[0], "scores")
    assert [row["role"] for row in (best, control, baseline)] == ["", "control", "baseline"]
    expected = stats.ttest_1samp(SMOTE, 0).confidence_interval()
    assert [float(best[f"accuracy_{end}"]) for end in ("low", "high")] == pytest.approx(expected)
    gain = table(plain[0], "differences")[0]
    expected = stats.ttest_rel(SMOTE, NONE).confidence_interval()
    found = [float(gain[f"difference_{end}"]) for end in ("low", "high")]
    assert found == pytest.approx(expected, abs=1e-6)
    assert (gain["setting"], gain["seeds_ahead"], gain["verdict"]) == ("smote", "5", "better")


def test_the_answer_comes_first_on_the_page_and_in_the_terminal(plain):
    folder, text = plain
    headline = "smote beats no oversampling by 10.0 points"
    assert text.startswith(headline)
    assert text.endswith(str(folder / "report.html"))
    assert re.search("<h2>(.*?)</h2>", page(folder))[1] == headline
    assert "Split level time" in text
    assert "leaky" not in text + page(folder).partition("</style>")[2]


def test_cost_leaves_out_compilation(plain):
    cost = table(plain[0], "cost")[0]
    assert float(cost["train_seconds"]) == 2
    assert round(int(cost["memory_bytes"]) / 2**20, 4) == 0.0114  # as in the KAMS paper's Table 8


def test_a_published_figure_stands_beside_the_measured_one(plain):
    (row,) = table(plain[0], "published")
    assert (row["setting"], row["published"], row["measured"]) == ("smote", "0.9972", "0.824")
    assert "Li, 2024" in page(plain[0])


def test_a_confusion_matrix_has_true_classes_as_rows(plain):
    row = re.search('<th scope="row">Normal</th>(.*?)</tr>', page(plain[0]))[1]
    assert re.findall(">([^<>]*)</td>", row) == ["82", "18", ""]


def test_the_page_needs_nothing_else(plain):
    assert len(drawings(plain[0])) == 3
    assert not re.search(r'<script|<link|href=|url\(|src="(?!data:)', page(plain[0]))


def test_the_same_results_give_the_same_bytes_whatever_matplotlibs_settings(plain):
    before = files(plain[0])
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        write_report(plain[0])
        assert matplotlib.rcParams["font.size"] == 30
    assert files(plain[0]) == before


def test_users_text_stays_text(hostile):
    folder, _ = hostile
    assert HOSTILE[0] not in page(folder)
    assert all(html.escape(label) in page(folder) for label in HOSTILE)
    assert all(f">{html.escape(HOSTILE[0])}</text>" in svg for svg in drawings(folder))
    assert [row["setting"] for row in table(folder, "scores")[:3]] == [
        *("<b>$x_1%&", "'=1+1", "内圈故障")
    ]
    assert "'=1+1_real" in table(folder, "training_rows")[0]
    latex = (folder / "tables" / "training_rows.tex").read_text("utf-8")
    assert latex.count(r"\textless{}b\textgreater{}\$x\_1\%\&") == 3


def test_a_leak_is_marked_in_every_table_and_drawing(hostile):
    folder, text = hostile
    for path in (folder / "tables").glob("*.csv"):
        assert {row["split"] for row in table(folder, path.stem)} == {"window (leaky)"}
        latex = path.with_suffix(".tex").read_text("utf-8")
        assert "window (leaky)" in latex
        assert "could not be checked" in latex
    assert all("leaky" in svg for svg in drawings(folder))
    assert all("leaky" in heading for heading in re.findall("<h3>.*?</h3>", page(folder)))
    assert text.count("window (leaky)") == 6


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_a_leak_is_marked_in_every_pdf(hostile):
    paths = list((hostile[0] / "figures").glob("*.pdf"))
    assert len(paths) == 9
    for path in paths:
        text = subprocess.check_output(["pdftotext", path, "-"], encoding="utf-8")
        assert "(leaky)" in text
        assert b"/Type3" not in path.read_bytes()


def test_seeds_without_a_score_are_counted_and_not_averaged(hostile):
    columns = "accuracy", "seeds", "failed", "missing"
    assert [[row[c] for c in columns] for row in table(hostile[0], "scores")[:3]] == [
        ["0.85", "2", "0", "0"],
        ["0.7", "1", "1", "0"],
        ["", "0", "1", "1"],
    ]


def test_an_earlier_reports_files_go_and_the_users_stay(plain, study, saved, tmp_path):
    folder = shutil.copytree(plain[0], tmp_path / "moved")
    (folder / "figures" / "mine.pdf").write_text("mine")
    shutil.rmtree(folder / "runs" / "id0")
    saved(study(({}, [...])), folder)
    assert write_report(folder).startswith("No setting has a score yet")
    assert [path.name for path in (folder / "figures").iterdir()] == ["mine.pdf"]
    assert {path.stem for path in (folder / "tables").iterdir()} == {"scores", "unfinished"}


def test_a_bad_control_or_folder_is_refused_and_changes_nothing(plain, tmp_path):
    before = files(plain[0])
    with pytest.raises(InputError, match="--against 'smoot'"):
        write_report(plain[0], against="smoot")
    with pytest.raises(InputError, match=r"study\.json"):
        write_report(tmp_path)
    assert (files(plain[0]), list(tmp_path.iterdir())) == (before, [])


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_ties_failures_and_gaps_is_reported(study, saved, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(gallery, "draw", lambda *_: ([], []))  # too slow to repeat
    rng = np.random.default_rng(seed)
    methods = {}, {"sampler": "smote"}, {"sampler": "crops"}
    methods = *methods[: rng.integers(1, 4)], {"recipe": "linear"}, {"recipe": "loudness"}
    tasks = ({}, {"split": "window"}, {"snr": 0})[: rng.integers(1, 4)]
    scores, seeds = [0.5, 0.9, 1.0, None, ...], rng.integers(1, 4)
    settings = [
        (task | method, rng.choice(scores, seeds).tolist())
        for task, method in itertools.product(tasks, methods)
    ]
    text = write_report(saved(study(*settings), tmp_path).path)
    rows = table(tmp_path, "scores")
    for column, mark in ("failed", None), ("missing", ...):
        assert sum(int(row[column]) for row in rows) == sum(s.count(mark) for _, s in settings)
    assert not re.search(r"\b(nan|None)\b", text + page(tmp_path))


def test_a_thousand_runs_stay_readable(study, saved, tmp_path):
    scores = np.random.default_rng(0).normal(np.linspace(0.5, 0.9, 100), 0.01, (10, 100)).T.tolist()
    settings = [({"steps": steps + 1}, seeds) for steps, seeds in enumerate(scores)]
    folder = saved(study(*settings, ({"recipe": "linear"}, scores[3])), tmp_path).path
    text = write_report(folder)
    assert len(text.splitlines()) < 35
    assert "steps=1 (control)" in text
    assert "\nlinear baseline " in text
    assert len(table(folder, "scores")) == 101
    assert len(page(folder)) < 500_000


def test_a_report_imports_no_jax(plain):
    script = """if True:
        import sys
        from jaxfd.report import write_report
        assert "matplotlib" not in sys.modules
        write_report(sys.argv[1])
        print(sorted({"jax", "sklearn", "scipy.stats", "matplotlib.pyplot"} & set(sys.modules)))
    """
    assert subprocess.check_output([sys.executable, "-c", script, plain[0]]).strip() == b"[]"
