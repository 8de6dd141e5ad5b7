"""Questions at a terminal, in a pipe and in an analysis file, and suggested commands."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rocstrata.phrases import shell_word

CASES = Path(__file__).parents[1] / "cases"


def at_a_terminal(arguments, typed, folder):
    """The exit status, and all that the terminal shows."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "rocstrata", *arguments]
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    environment = os.environ | {"NO_COLOR": "1", "TERM": "dumb"}
    with subprocess.Popen(command, cwd=folder, env=environment, **streams) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(ours)
    return process.returncode, " ".join(shown.decode().split())


@pytest.fixture
def doubtful(tmp_path):
    """Two columns could be the truth, and training rows stand beside the others."""
    table = pd.read_csv(CASES / "status_truth.csv").rename(columns={"LN_metastasis": "LN met"})
    table["part"] = ["train", "test", "test"] * 50
    table.to_csv(tmp_path / "my results.csv", index=False)
    tested = table.query("part == 'test'")
    return roc_auc_score(tested["LN met"], tested["pred_prob"])


def test_a_terminal_asks_each_question_and_shows_the_command_for_next_time(doubtful, tmp_path, run):
    arguments = ["compare", "my results.csv", "--model", "empirical"]
    code, shown = at_a_terminal(arguments, "7\n2\n1\n", tmp_path)
    assert code == 0
    assert "1. 'status' (0, 1)" in shown
    assert shown.count("Type a number") == 3  # 7 is no choice
    assert f"was {doubtful:.3f}" in shown
    command = shown.split("Next time, run: rocstrata ")[1]
    assert command.endswith('"my results.csv" --model empirical --truth "LN met" --where part=test')
    assert f"was {doubtful:.3f}" in run(*shlex.split(command)).out


@pytest.mark.parametrize(("options", "typed"), [(["--no-input"], ""), ([], "q\n")])
def test_a_terminal_need_not_answer(options, typed, doubtful, tmp_path):
    code, shown = at_a_terminal(["compare", "my results.csv", *options], typed, tmp_path)
    assert (code, "Type a number" in shown, "A_z" in shown) == (2, bool(typed), False)


def test_an_answer_may_replace_the_path_of_a_command_that_takes_one_table(tmp_path):
    truth = np.linspace(0, 1, 60)
    soft = pd.DataFrame({"id": range(60), "truth": truth, "prob": truth**2})
    for fold in (1, 2):
        soft.to_csv(tmp_path / f"s{fold}.csv", index=False)
    code, shown = at_a_terminal(["soft", "s{fold}.csv"], "1\n", tmp_path)
    assert code == 0, shown
    assert shown.endswith('rocstrata soft "s{iteration}.csv"')


def test_a_pipe_lists_every_choice_and_recommends_none(doubtful, run):
    stop = run("compare", "my results.csv")
    assert (stop.code, stop.out) == (2, "")
    for options in ("--truth status", '--truth "LN met"', "--where part=test"):
        assert options in stop.err
    assert "Try:" not in stop.err


def test_the_only_choice_is_recommended(run):
    stop = run("compare", CASES / "flag_truth.csv")
    arguments = shlex.split(stop.err.split("Try: rocstrata ")[1])
    assert arguments[-2:] == ["--truth", "hospital_expire_flag"]
    assert run(*arguments).code == 0


def test_an_analysis_file_holds_the_questions_and_its_keys_answer_them(doubtful, run):
    assert run("init", "my results.csv", "--model", "empirical").code == 0
    path, keys = Path("analysis.toml"), ['truth = "LN met"', 'where = "part=test"']
    stop = run("run")
    assert stop.code == 2
    for key in keys:
        assert key in path.read_text()
        assert key in stop.err
    path.write_text(path.read_text().replace("\n[data]", "\n".join(["\n[data]", *keys])))
    assert f"{doubtful:.3f}" in run("run").out


@pytest.mark.parametrize(
    "text",
    ["a b", "age>=65", "site!=West", "it's", "R&D (%)", "C:\\data\\x.csv", "s{fold}.csv", "a|b"],
)
def test_a_word_is_quoted_for_both_shells(text):
    assert shell_word(text) == f'"{text}"'  # the only quotes that cmd.exe knows
    assert shlex.split(shell_word(text)) == [text]


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    "text", ['5" disk', "cost$HOME", "a`id`", "yes!", "ends\\", "%a%", "", "é=1"]
)
def test_a_shell_reads_back_any_word(text):
    command = ["sh", "-c", f"printf %s {shell_word(text)}"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == text
