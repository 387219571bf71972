import numpy as np
import pytest

import wavelens as wl
from wavelens.reproduce.pagavino import box, methods


@pytest.mark.parametrize(
    ("figure", "authors", "default"),
    [(4, [25.3, 36.1, 21.6], 7), (5, [30.3, 17.0, 31.2], 9), (7, [97.8, 4.4], 3)],
)
def test_classical_errors_are_those_of_the_authors_code(figure, authors, default, rows_of):
    classical, _, _, imaginary = rows_of(f"pagavino-{figure}")
    np.testing.assert_allclose(classical.obtained, authors, atol=5)
    assert classical.default < default
    assert imaginary.default < -30


def test_least_norm_gets_the_weight_of_equation_25_at_each_frequency():
    problem = wl.gallery.piston([400, 2000])
    weights = methods.solve("piston", "ln", problem.hologram, problem.grid).regularization
    expected = wl.reconstruct(problem.hologram, problem.grid, "tgv", snr_db=37.5).regularization
    np.testing.assert_allclose(weights, expected, rtol=1e-5)


def test_figure_6(rows_of):
    middle, _, field, _, aliased = rows_of("pagavino-6")
    assert 10 < min(middle.obtained) <= max(middle.obtained) < 22
    assert field.default < min(field.obtained) < 5
    ln, tv, *_ = aliased.obtained
    assert ln > 80 > 12 > tv > aliased.default


def test_figures_8_to_10_end_at_the_solvers_results(rows_of):
    tv, vn = rows_of("pagavino-8-10")
    problem = wl.gallery.piston()
    final = wl.reconstruct(problem.hologram, problem.grid, "vn").strength
    assert vn.obtained[-1] == pytest.approx(100 * wl.metrics.rmse(final, problem.strength), rel=1e-3)
    assert tv.obtained[0] > 25 > tv.obtained[-1] > 15


def test_figure_12_finds_a_displaced_loudspeaker(rows_of, tmp_path):
    grid = wl.Grid.under(box.MICROPHONES, shape=(61, 83))
    centres = box.LOUDSPEAKERS[:, :2] + [[0, 0], [0, 0], [0, 0], [0.02, 0]]
    distances = np.linalg.norm(grid.points[:, np.newaxis, :2] - centres, axis=-1)
    cones = (distances < box.LOUDSPEAKERS[:, 2] / 2).any(1)
    heard = wl.gallery.measure(cones, box.FREQUENCY, grid=grid, positions=box.MICROPHONES).hologram
    np.savez(
        tmp_path / "box.npz", pressure=heard.pressure, positions=heard.positions, frequency=box.FREQUENCY
    )
    offset, stray = rows_of("pagavino-12", measurement=tmp_path / "box.npz")
    assert offset.default == pytest.approx(2, abs=0.4)
    assert stray.default < 5


def test_figure_12_on_the_measurement(rows_of, data):
    offset, stray = rows_of("pagavino-12", measurement=data / "holograms/loudspeaker_box.npz")
    assert max(*offset.obtained, offset.default) < 2
    assert stray.default < min(stray.obtained)
