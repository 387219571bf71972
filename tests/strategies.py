"""The ways in which the same numbers can reach a function."""

import numpy as np
from hypothesis import strategies as st


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


layouts = st.sampled_from(
    [
        np.ascontiguousarray,
        np.asfortranarray,
        read_only,
        unaligned,
        lambda array: array.astype(array.dtype.newbyteorder()),
        lambda array: array[::-1].copy()[::-1],
        lambda array: np.repeat(array, 2, -1)[..., ::2],
    ]
)
gains = st.sampled_from([1e-30, -1e-9, 1.0, 3e7, 1e30])
floats = st.sampled_from([np.float32, np.float64])
