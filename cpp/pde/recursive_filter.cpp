#include "pde/recursive_filter.hpp"

#include "pde/filter.hpp"
#include "support/parallel.hpp"

namespace wavelens::pde {
namespace {

// Filters one group of pixels in place, from `first` in steps of `step` packs.
void run_cascade(const std::vector<Section>& sections, Pack* first, Index step, Index frames) {
  Group start;
  std::copy_n(first, kGroupPacks, start.begin());
  for (const Section s : sections) {
    Group state0, state1;
    for (Index i = 0; i < kGroupPacks; ++i) {
      state0[i] = s.settled0 * start[i];
      state1[i] = s.settled1 * start[i];
    }
    for (Index t = 0; t < frames; ++t) {
      for (Index i = 0; i < kGroupPacks; ++i) {
        const Pack in = first[t * step + i], out = s.b0 * in + state0[i];
        state0[i] = s.b1 * in + state1[i] - s.a1 * out;
        state1[i] = s.b2 * in - s.a2 * out;
        first[t * step + i] = out;
      }
    }
  }
}

}  // namespace

void filter_both_ways(const Movie& movie, const std::vector<Section>& sections, double* out,
                      int threads) {
  const Index frames = movie.frames(), pixels = movie.pixels();
  if (frames == 0) return;
  parallel_ranges(pixels, kGroup, threads, [&](Index begin, Index end) {
    Buffer<Pack> series(frames * kGroupPacks);
    double* samples = reinterpret_cast<double*>(series.data());
    for (Index pixel = begin; pixel < end; pixel += kGroup) {
      const Index count = std::min(kGroup, end - pixel);
      movie.read(0, frames, pixel, count, samples, kGroup);
      run_cascade(sections, series.data(), kGroupPacks, frames);
      run_cascade(sections, &series[(frames - 1) * kGroupPacks], -kGroupPacks, frames);
      for (Index t = 0; t < frames; ++t) {
        std::copy_n(samples + t * kGroup, count, out + t * pixels + pixel);
      }
    }
  });
}

}  // namespace wavelens::pde
