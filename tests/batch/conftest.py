import numpy as np
import pytest

import wavelens as wl


@pytest.fixture
def scans(tmp_path):
    """scans(count) writes that many, and gives each path's true speed."""

    def write(count, folder="scans", first=400):
        (tmp_path / folder).mkdir(exist_ok=True)
        speeds = {tmp_path / folder / f"scan{i}.npz": first + 10 * i for i in range(count)}
        for path, speed in speeds.items():
            field = wl.gallery.plate_waves(speed=speed, shape=(200, 26, 26)).field
            np.savez(path, u=field.u, dt=field.dt, dx=field.dx)
        return speeds

    return write
