// Work on each pixel's whole time series.
#pragma once

#include "pde/filter.hpp"
#include "pde/movie.hpp"
#include "support/parallel.hpp"

namespace wavelens::pde {

// Lets change(series) alter a group of pixels, laid out as series[frame·kGroupPacks + pack], and
// writes the result to out[frame·pixels + pixel].
template <class Change>
void transform_series(const Movie& movie, double* out, int threads, Change&& change) {
  const Index frames = movie.frames(), pixels = movie.pixels();
  if (frames == 0) return;
  parallel_ranges(pixels, kGroup, threads, [&](Index begin, Index end) {
    Buffer<Pack> series(frames * kGroupPacks);
    double* samples = reinterpret_cast<double*>(series.data());
    for (Index pixel = begin; pixel < end; pixel += kGroup) {
      const Index count = std::min(kGroup, end - pixel);
      movie.read(0, frames, pixel, count, samples, kGroup);
      change(series.data());
      for (Index t = 0; t < frames; ++t)
        std::copy_n(samples + t * kGroup, count, out + t * pixels + pixel);
    }
  });
}

}  // namespace wavelens::pde
