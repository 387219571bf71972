import numpy as np
import pytest
from scipy.io import savemat

import wavelens as wl

U = np.random.default_rng(0).standard_normal((5, 6, 7))


@pytest.fixture(params=[".npz", ".mat"])
def write(request, tmp_path):
    def write(**variables):
        path = tmp_path / f"scan{request.param}"
        savemat(path, variables) if request.param == ".mat" else np.savez(path, **variables)
        return path

    return write


def test_a_wavefield_takes_what_the_file_states(write):
    path = write(Waves=U, speed=U[..., 0], DX=np.uint8(2), dy=0.5, Fs=250, axes="xyt")
    field = wl.read_wavefield(path)
    np.testing.assert_array_equal(field.u, U.T)
    assert (field.dt, field.steps) == (0.004, (0.5, 2))
    assert wl.read_wavefield(path, "tyx", dt=3, dx=4, dy=5).steps == (5, 4)


def test_a_harmonic_field(write):
    field = wl.read_wavefield(write(u=1j * U[0], dx=1e-3, frequency=5e4), "yx")
    assert (field.axes, field.frequency.tolist()) == ("fyx", [5e4])


def test_structs_and_upper_case_suffixes(tmp_path):
    savemat(tmp_path / "SCAN.MAT", {"scan": {"u": U, "setup": {"dt": 0.1, "dx": 0.2}}}, appendmat=False)
    assert wl.read_wavefield(tmp_path / "SCAN.MAT", "tyx").dx == 0.2


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        ({"u": U, "dt": 1, "dx": 1}, {}, r"axes='xyt'.*holds u \(5, 6, 7\), dt, dx"),
        ({"u": U, "dx": 1}, {"axes": "tyx"}, "give dt"),
        ({"u": U, "dt": 1e-6, "t": np.arange(5) * 0.1}, {"axes": "tyx"}, "steps of 0.1, but the stated"),
        ({"u": U, "v": U}, {"axes": "tyx"}, "any of u, v; choose one with variable"),
        ({"u": U, "c": U[0]}, {"axes": "tx"}, "seems to have 3"),
        ({"u": U}, {"axes": "tyx", "variable": "w"}, "no 'w'"),
    ],
)
def test_ambiguity_is_named(write, variables, options, message):
    with pytest.raises(ValueError, match=message):
        wl.read_wavefield(write(**variables), **options)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_damaged_files(write, kept):
    path = write(u=U, dt=1, dx=1)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match="not a readable"):
        wl.read_wavefield(path, "tyx")


def test_pickles_are_never_opened(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "opened").touch, ()

    np.savez(tmp_path / "scan.npz", u=U, dt=1, dx=1, notes=np.array([Trap()]))
    assert wl.read_wavefield(tmp_path / "scan.npz", "tyx").u.shape == U.shape
    assert not (tmp_path / "opened").exists()


def test_holograms_renamed_supplied_and_turned(write):
    many = wl.gallery.piston([500, 900]).hologram
    path = write(P=many.pressure.T, xyz=many.positions.T, frequency=many.frequency, one=many.pressure[:1].T)
    np.testing.assert_array_equal(
        wl.read_hologram(path, pressure="P", positions="xyz").pressure, many.pressure
    )
    one = wl.read_hologram(path, pressure="one", positions=many.positions, frequency=500)
    np.testing.assert_array_equal(one.pressure, many.pressure[0], strict=True)
    with pytest.raises(ValueError, match="no 'pressure'"):
        wl.read_hologram(path)
