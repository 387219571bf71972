#include "pde/project.hpp"

#include "support/parallel.hpp"

namespace wavelens::pde {
namespace {

constexpr Index kStrip = 128;                          // pixels that are read together
constexpr Index kPitch = kStrip + 8;                   // spreads the frames over the cache's sets
constexpr Index kFrames = 128;                         // of a strip, held at once
constexpr Index kTogether = kPackBytes == 64 ? 6 : 2;  // images whose sums fit in the registers

// sums[k·kStrip + i] += Σ_t taps[k][t]·samples[t·kPitch + i], for one group of pixels.
template <Index count>
void add_sums(const double* samples, Index frames, const double* const* taps, double* sums) {
  Pack total[count][kGroupPacks];
#pragma GCC unroll 24
  for (Index n = 0; n < count * kGroupPacks; ++n) {
    total[n / kGroupPacks][n % kGroupPacks] =
        load(sums + n / kGroupPacks * kStrip + n % kGroupPacks * kLanes);
  }
  for (Index t = 0; t < frames; ++t) {
    Group u;
    for (Index i = 0; i < kGroupPacks; ++i)
      u[i] = load_once<Pack>(samples + t * kPitch + i * kLanes);
#pragma GCC unroll 6
    for (Index k = 0; k < count; ++k) {
      for (Index i = 0; i < kGroupPacks; ++i) total[k][i] += taps[k][t] * u[i];
    }
  }
#pragma GCC unroll 24
  for (Index n = 0; n < count * kGroupPacks; ++n) {
    store(sums + n / kGroupPacks * kStrip + n % kGroupPacks * kLanes,
          total[n / kGroupPacks][n % kGroupPacks]);
  }
}

void add_projection(const Projection& projection, const double* samples, Index first, Index frames,
                    Index pixels, double* sums) {
  const Index images = std::ssize(projection.images);
  for (Index i = 0; i < pixels; i += kGroup) {
    for (Index k = 0; k < images;) {
      const Index count = images - k >= kTogether ? kTogether : std::min<Index>(images - k, 3);
      const auto add = count == kTogether ? add_sums<kTogether>
                       : count == 3       ? add_sums<3>
                       : count == 2       ? add_sums<2>
                                          : add_sums<1>;
      const double* taps[kTogether + 1];
      for (Index j = 0; j < count; ++j)
        taps[j] = projection.taps + projection.rows[k + j] * projection.length + first;
      add(samples + i, frames, taps, sums + k * kStrip + i);
      k += count;
    }
  }
}

}  // namespace

void project(const Movie& movie, const std::vector<Projection>& projections, double* out,
             int threads) {
  for (const Projection& each : projections) {
    require(each.start >= 0 && each.start + each.length <= movie.frames(),
            "a test function runs past the movie");
  }
  parallel_ranges(movie.pixels(), kStrip, threads, [&](Index begin, Index end) {
    Buffer<double> samples(kFrames * kPitch), mapped(kFrames * kPitch), sums;
    for (Index pixel = begin; pixel < end; pixel += kStrip) {
      const Index count = std::min(kStrip, end - pixel);
      for (auto run = projections.begin(); run != projections.end();) {
        Index images = 0;
        auto run_end = run;
        for (; run_end != projections.end() && run_end->start == run->start &&
               run_end->length == run->length;
             ++run_end) {
          images += std::ssize(run_end->images);
        }
        sums.assign(images * kStrip, 0.0);
        for (Index first = 0; first < run->length; first += kFrames) {
          const Index frames = std::min(kFrames, run->length - first);
          movie.read(run->start + first, frames, pixel, count, samples.data(), kPitch);
          double* to = sums.data();
          for (auto each = run; each != run_end; to += each->images.size() * kStrip, ++each) {
            const bool plain = each->function == Pointwise::identity;
            if (!plain)
              apply_to_rows(each->function, samples.data(), frames, kStrip, kPitch, mapped.data());
            add_projection(*each, plain ? samples.data() : mapped.data(), first, frames, count, to);
          }
        }
        for (const double* from = sums.data(); run != run_end; ++run) {
          for (const Index image : run->images) {
            std::copy_n(from, count, out + image * movie.pixels() + pixel);
            from += kStrip;
          }
        }
      }
    }
  });
}

}  // namespace wavelens::pde
