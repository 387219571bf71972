import numpy as np
import pytest

from wavelens.reproduce import run
from wavelens.reproduce.liu.plate import SPEEDS

TRUE_SPEEDS = list(SPEEDS.values())


def test_fields_from_differences_are_recovered_to_rounding(rows_of):
    terms, viscosity, mismatch = rows_of("liu-3a")
    assert (terms.obtained, terms.default) == (100, 100)
    assert (viscosity.obtained, viscosity.default) == pytest.approx((0.1, 0.1), rel=1e-8)
    assert mismatch.obtained < 1e-6
    terms, speed, attenuation, anisotropy = rows_of("liu-3b")
    assert (terms.obtained, terms.default) == (100, 100)
    assert max(speed.obtained, speed.default, attenuation.obtained, attenuation.default) < 1e-12
    assert anisotropy.obtained < 1e-9


def test_the_threshold_keeps_only_the_stronger_damping(rows_of):
    terms, speed, _, stencil, _, light, success, strong = rows_of("liu-3c")
    assert terms.obtained == 100
    assert speed.obtained < 1e-13
    assert stencil.obtained < 80
    assert (light.obtained < 10, light.agrees) == (True, False)
    assert (success.obtained, strong.obtained) == pytest.approx((97.6, 86.1), abs=3)
    assert min(light.default, strong.default) > 98


def test_table_i_shows_the_bias_of_second_differences(rows_of):
    success, speed, _, pooled, positive = rows_of("liu-table-1")
    assert min(*success.obtained, *success.default) > 99
    np.testing.assert_allclose([speed.obtained, pooled.obtained], [[467, 532, 586, 628, 663]] * 2, rtol=0.025)
    np.testing.assert_allclose(speed.default, TRUE_SPEEDS, rtol=1e-3)
    assert positive.obtained == [0] * 5


def test_table_ii_needs_the_noise_to_be_band_passed(rows_of):
    stencil, weak, white_stencil, white_weak = rows_of("liu-table-2")
    np.testing.assert_allclose(stencil.obtained, [2.2, 0.3, 1.2, 25.3, 90.9], atol=15)
    np.testing.assert_allclose(weak.obtained[2:], [98.1, 99.5, 99.5], atol=2)
    assert max(white_stencil.obtained) < 1
    assert white_weak.obtained[1] < 10
    assert min(weak.default) > 99


def test_table_iii(rows_of):
    success, speed, scatter = rows_of("liu-table-3")
    assert min(success.obtained) > 95
    np.testing.assert_allclose(speed.obtained, [473, 548, 613, 675, 731], rtol=0.02)
    np.testing.assert_allclose(speed.default, TRUE_SPEEDS, rtol=2e-3)
    np.testing.assert_array_less(scatter.default, scatter.obtained)


def test_nothing_is_written_without_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("liu-3a").files == list(tmp_path.iterdir()) == []
