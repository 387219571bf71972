"""Runs a trained network on NumPy arrays."""

import math
from os import PathLike

import numpy as np
import torch

from wavelens._arrays import Complexes, Reals
from wavelens.learned import weights
from wavelens.learned.devices import device_named, our_threads
from wavelens.learned.inputs import Inputs
from wavelens.nah.rig import Rig

# Entries of G in one batch: what the caches hold, and what keeps a GPU busy.
_BATCH_ENTRIES = {"cpu": 1 << 20, "cuda": 1 << 25}


class Runner:
    def __init__(self, name: str, rig: Rig, path: str | PathLike[str] | None, device: str) -> None:
        self.rig, self.device = rig, device_named(device)
        with our_threads():
            self.network = (
                weights.shipped(name, self.device)
                if path is None
                else weights.load(name, path).to(self.device)
            )

    def __call__(
        self, wavenumbers: Reals, p: Complexes, snr_db: Reals | None
    ) -> tuple[Complexes, Reals | None]:
        """Images (F, layers, N) for pressures (F, M), with lengths in cells and unit impedance.

        The prior network gives its last image alone, and that image's standard error (F, N).
        """
        rig, images, errors = self.rig, [], []
        batch = max(_BATCH_ENTRIES[self.device.type] // (p.shape[1] * math.prod(rig.grid.shape)), 1)
        with our_threads(), torch.inference_mode(), torch.autocast(self.device.type, enabled=False):
            for first in range(0, len(p), batch):
                part = slice(first, first + batch)
                hint = None if snr_db is None else snr_db[part]
                inputs = Inputs.of(rig, wavenumbers[part], p[part], self.network.needs_svd, hint)
                layers, error = self.network(inputs.to(self.device))
                images.append((layers if error is None else layers[:, -1:]).cpu().numpy())
                if error is not None:
                    errors.append(error.cpu().numpy())
        return np.concatenate(images, dtype=complex), np.concatenate(errors, dtype=float) if errors else None
