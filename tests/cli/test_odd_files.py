"""One odd variable in a sound file gives a result or one line, and never a traceback."""

import numpy as np
import pytest

import wavelens as wl
from wavelens.cli import main

RNG = np.random.default_rng(0)
POSITIONS = wl.Grid(np.arange(3) / 20, np.arange(2) / 20, 0.05).points
PRESSURE = RNG.standard_normal((2, 6, 2)) @ [1, 1j]
MATRIX = PRESSURE[:, :, np.newaxis] * PRESSURE[:, np.newaxis].conj()
SOLVING = "reconstruct --method ln --x 0 0.1 3 --y 0 0.1 3"
FILES = {
    "movie": (
        "identify --method stencil",
        {"u": RNG.random((20, 9)), "axes": "tx", "dt": 1, "x": np.arange(9), "x_unit": "mm"},
    ),
    "rate": ("identify --method stencil --axes tx", {"u": RNG.random((20, 9)), "fs": 1, "dx": 1}),
    "points": (
        "identify --resample",
        {"u": PRESSURE, "axes": "fn", "positions": POSITIONS, "frequency": [0, 100]},
    ),
    "hologram": (
        SOLVING,
        {"pressure": PRESSURE, "positions": POSITIONS, "frequency": [100, 200], "normals": 0 * POSITIONS},
    ),
    "recording": (
        f"{SOLVING} --calibration 1 --band 900 1100",
        {"samples": RNG.random((500, 1)) * np.arange(6), "positions": POSITIONS, "t": np.arange(500) / 8000},
    ),
    "benchmark": (
        SOLVING,
        {"csmReal": MATRIX.real.T, "csmImaginary": MATRIX.imag.T, "fftSign": -1, "spectrumType": "psd"}
        | {"positions": POSITIONS, "frequency": [100, 200], "speedOfSoundMPerS": 340},
    ),
}
ODDITIES = {
    "text": lambda _: "n/a",
    "empty": lambda value: np.zeros((0, *np.shape(value)[1:])),
    "number": lambda _: 3,
    "table": lambda _: np.ones((2, 5)),
    "flags": lambda value: np.ones(np.shape(value), bool),
    "records": lambda value: np.zeros(np.shape(value), "f4,f4"),
    "complex": lambda value: np.full(np.shape(value), 1j),
    "zeros": lambda value: np.zeros(np.shape(value)),
    "nan": lambda value: np.full(np.shape(value), np.nan),
    "infinite": lambda value: np.full(np.shape(value), np.inf),
}


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("kind", FILES)
def test_one_odd_variable(kind, oddity, tmp_path, capsys):
    command, variables = FILES[kind]
    for name, value in variables.items():
        np.savez(path := tmp_path / f"{name}.npz", **variables | {name: ODDITIES[oddity](value)})
        for words in (command.split(), ["inspect"]):
            with pytest.raises(SystemExit) as ended:
                main([*words, str(path)])
            error = capsys.readouterr().err
            assert (ended.value.code, error.count("\n")) in ((0, 0), (2, 1))
            # NumPy's own complaints name nothing that a user could mend.
            assert not any(word in error for word in ("zero-size", "broadcast", "axis 0", "Python scalar"))
