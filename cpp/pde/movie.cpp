#include "pde/movie.hpp"

#include <algorithm>
#include <cstdint>

#include "support/simd.hpp"

namespace wavelens::pde {
namespace {

// How many consecutive pixels lie at equal distances in memory: a row, a slice or the whole frame.
Index even_run(const Movie& movie) {
  Index run = movie.shape[3];
  for (int axis = 2; axis >= 1; --axis) {
    if (movie.shape[axis] > 1 && movie.strides[axis] != run * movie.strides[3]) break;
    run *= movie.shape[axis];
  }
  return run;
}

template <class Sample>
void copy_run(const Movie& movie, const char* from, Index frames, Index count, double* out,
              Index pitch) {
  constexpr Index kSize = sizeof(Sample), kFramesAhead = 4;
  const Index frame_step = movie.strides[0], step = movie.strides[3];
  if (step == kSize) {
    for (Index t = 0; t < frames; ++t) {
      const char* row = from + t * frame_step;
      // Frames lie too far apart for the hardware to see the next one coming.
      if (t + kFramesAhead < frames) {
        for (Index byte = 0; byte < count * kSize; byte += 64) {
          __builtin_prefetch(row + kFramesAhead * frame_step + byte);
        }
      }
      for (Index i = 0; i < count; ++i) out[t * pitch + i] = load<Sample>(row + i * kSize);
    }
    return;
  }
  // A few pixels at a time, so that their cache lines last if time is the fastest axis.
  for (Index first = 0; first < count; first += 8) {
    const Index last = std::min(first + 8, count);
    for (Index t = 0; t < frames; ++t) {
      for (Index i = first; i < last; ++i) {
        out[t * pitch + i] = load<Sample>(from + t * frame_step + i * step);
      }
    }
  }
}

}  // namespace

const double* Movie::dense() const {
  constexpr Index kSize = sizeof(double);
  const bool in_order = type == SampleType::float64 && strides[3] == kSize &&
                        even_run(*this) == pixels() && strides[0] == pixels() * kSize &&
                        reinterpret_cast<std::uintptr_t>(data) % kSize == 0;
  return in_order ? reinterpret_cast<const double*>(data) : nullptr;
}

void Movie::read(Index first_frame, Index frame_count, Index first_pixel, Index pixel_count,
                 double* out, Index pitch) const {
  const auto copy = type == SampleType::float64   ? copy_run<double>
                    : type == SampleType::float32 ? copy_run<float>
                                                  : copy_run<std::int16_t>;
  const Index run = even_run(*this);
  for (Index done = 0; done < pixel_count;) {
    const Index pixel = first_pixel + done, row = pixel / shape[3];
    const Index count = std::min(pixel_count - done, run - pixel % run);
    const char* from = data + first_frame * strides[0] + row / shape[2] * strides[1] +
                       row % shape[2] * strides[2] + pixel % shape[3] * strides[3];
    copy(*this, from, frame_count, count, out + done, pitch);
    done += count;
  }
}

}  // namespace wavelens::pde
