import numpy as np
import pytest

import wavelens as wl

U = np.random.default_rng(0).standard_normal((120, 12, 13))
FIELD = wl.Wavefield(U, "tyx", dt=0.1, dx=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"axes": "tx"}, r"one letter for each axis.*\(120, 12, 13\)"),
        ({"axes": "txx"}, "ordering of"),
        ({"axes": "zyx"}, "ordering of"),
        ({"axes": None}, "axes=None"),
        ({"u": U[:, 0, 0], "axes": "t"}, "ordering of"),
        ({"u": U[:0]}, "empty"),
        ({"u": U * 1j}, "harmonic"),
        ({"u": [["a"]]}, "must hold numbers"),
        ({"u": [[1, 2], [3]]}, "rectangular"),
        ({"dt": 0}, "dt must be positive, in seconds; got 0"),
        ({"dx": -1}, "dx must be positive"),
        ({"dy": np.nan}, "dy must be finite"),
        ({"dx": [1, 2]}, "single number"),
    ],
)
def test_wavefield(change, message):
    with pytest.raises(ValueError, match=message):
        wl.Wavefield(**{"u": U, "axes": "tyx", "dt": 1, "dx": 1} | change)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "Stencil"}, "method must be one of"),
        ({"field": U}, "must be a Wavefield"),
        ({"field": wl.Wavefield(U[:8], "tyx", dt=1, dx=1)}, "too few samples along t.*needs 12, got 8"),
        ({"field": wl.Wavefield(U[:, :2], "tyx", dt=1, dx=1)}, "too few samples along y"),
        ({"field": wl.Wavefield.harmonic(U[0], "yx", frequency=1, dx=1)}, "needs a movie"),
        ({"method": "weak", "stride": 20}, "smaller stride"),
        ({"stride": 2}, "does not apply"),
        ({"threshold": 1.5}, "threshold"),
        ({"band": (1, 6)}, "half the sampling rate, 5 Hz"),
        ({"band": (2, 1)}, "low < high"),
        ({"time_gate": (50, 60)}, "misses the record"),
        ({"region": {"x": (20, 30)}}, "misses the scan"),
        ({"region": {"z": (0, 1)}}, "axis of region"),
        ({"region": np.ones((13, 12), bool)}, r"shape \(12, 13\)"),
        ({"terms": ["u_t", "u_zz"]}, "'u_zz', which is not a term"),
        ({"terms": ["u_tx", "u_xt"]}, "name each once"),
        ({"terms": ["u", "u_xx"]}, "time derivative"),
        ({"terms": "u_t"}, "list of names"),
        ({"signs": [1, -1]}, "signs must be"),
    ],
)
def test_identify(options, message):
    with pytest.raises(ValueError, match=message):
        wl.identify(**{"field": FIELD, "method": "stencil"} | options)


def test_masked_samples_become_gaps():
    field = wl.Wavefield(np.ma.masked_greater(U, 3), "tyx", dt=1, dx=1)
    np.testing.assert_array_equal(np.isnan(field.u), U > 3)


def test_terms_answer_to_other_spellings():
    coefficients = wl.identify(wl.gallery.burgers().field, "stencil").coefficients
    assert coefficients["laplacian(u)"] is coefficients["u_xx"]
    assert coefficients["u_xt"] is coefficients["u_tx"]
    with pytest.raises(KeyError, match="u_tt"):
        coefficients["u_yy"]
