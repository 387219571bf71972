import csv
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

import wavelens as wl
from wavelens.cli import main
from wavelens.reproduce.runner import catalogue


@pytest.fixture
def reproduce(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def reproduce(arguments):
        with pytest.raises(SystemExit) as ended:
            main(["reproduce", *arguments.split()])
        return ended.value.code, *capsys.readouterr()

    return reproduce


def test_it_writes_figures_and_one_table(reproduce, tmp_path):
    code, out, _ = reproduce("liu-3b liu-3a -o new/results")
    folder = tmp_path / "new/results"
    assert code == 0
    assert "printed 0.1000 | obtained 0.1000" in out
    assert {path.name for path in folder.iterdir()} == {"liu-3a.png", "liu-3b.png", "table.md", "table.csv"}
    assert imread(folder / "liu-3b.png").std() > 0.1
    assert "| Mean viscosity (m²/s) | 0.1000 | 0.1000 | 0.1000 | yes |" in (folder / "table.md").read_text(
        "utf-8"
    )
    rows = list(csv.DictReader((folder / "table.csv").read_text("utf-8").splitlines()))
    assert len(rows) == 7
    assert (rows[4]["Experiment"], rows[4]["Printed"]) == ("Liu et al., Section III B: a pulse", "1.1e-14")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("liu-4", "must be one of liu, pagavino, liu-3a"),
        ("pagavino-12", "needs measurement"),
        ("liu --measurement piston.npz", "only for pagavino-12"),
        ("--measurement piston.npz", "must be the loudspeaker box"),
        ("--measurement missing.npz", "missing.npz"),
        ("-o piston.npz", "must be a folder"),
    ],
)
def test_bad_input_fails_before_any_work(arguments, message, reproduce, tmp_path):
    heard = wl.gallery.piston().hologram
    np.savez("piston.npz", pressure=heard.pressure, positions=heard.positions, frequency=heard.frequency)
    code, _, error = reproduce(arguments)
    assert code == 2
    assert message in error
    assert [path.name for path in tmp_path.iterdir()] == ["piston.npz"]


def test_the_help_names_every_experiment(reproduce):
    words = reproduce("--help")[1].replace(",", " ").split()
    assert set(catalogue(quick=True)) <= set(words)


def test_other_commands_do_not_load_it():
    code = "import sys, wavelens.cli; print('wavelens.reproduce' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
