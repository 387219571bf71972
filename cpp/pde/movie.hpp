// A read-only view of samples (t, z, y, x) of any memory order.
// A pixel is a flat index in (z, y, x).
#pragma once

#include <array>

#include "support/index.hpp"

namespace wavelens::pde {

enum class SampleType { float64, float32, int16 };

struct Movie {
  const char* data;
  SampleType type;
  std::array<Index, 4> shape;
  std::array<Index, 4> strides;  // in bytes

  Index frames() const { return shape[0]; }
  Index pixels() const { return shape[1] * shape[2] * shape[3]; }

  // The samples, if they are doubles in C order and can be used where they lie; otherwise null.
  const double* dense() const;

  // Copies `pixel_count` pixels of `frame_count` frames to out[frame * pitch + pixel].
  void read(Index first_frame, Index frame_count, Index first_pixel, Index pixel_count, double* out,
            Index pitch) const;
};

}  // namespace wavelens::pde
