#include "pde/pooling.hpp"

#include "support/parallel.hpp"
#include "support/simd.hpp"

namespace wavelens::pde {
namespace {

// Filters each run of `length` values on its own, through a copy with zeros on both sides.
void filter_runs(const double* in, double* out, Index size, Index length, Index step,
                 Buffer<double>& padded) {
  step = std::min(step, length);
  padded.assign(length + 4 * step, 0.0);
  double* __restrict line = padded.data() + 2 * step;
  for (Index start = 0; start < size; start += length) {
    std::copy_n(in + start, length, line);
    double* __restrict to = out + start;
    for (Index i = 0; i < length; ++i) {
      to[i] = 0.375 * line[i] + 0.25 * (line[i - step] + line[i + step]) +
              0.0625 * (line[i - 2 * step] + line[i + 2 * step]);
    }
  }
}

}  // namespace

void pool(const double* in, Index planes, const std::array<Index, 3>& shape, Index first,
          Index last, double* out, int threads) {
  require(0 <= first && last <= 24, "levels must lie between 0 and 24");
  const Index size = shape[0] * shape[1] * shape[2];
  parallel_ranges(planes, 1, planes * size < 1 << 14 ? 1 : threads, [&](Index begin, Index end) {
    Buffer<double> padded;
    for (Index plane = begin; plane < end; ++plane) {
      const double* from = in + plane * size;
      double* to = out + plane * size;
      for (Index level = first; level < last; ++level) {
        for (Index axis = 2, stride = 1; axis >= 0; stride *= shape[axis--]) {
          if (shape[axis] == 1) continue;
          filter_runs(from, to, size, stride * shape[axis], stride << level, padded);
          from = to;
        }
      }
      if (from != to) std::copy_n(from, size, to);
    }
  });
}

}  // namespace wavelens::pde
