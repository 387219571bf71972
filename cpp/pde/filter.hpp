// Filters over flat pixel indices. A step along y is a shift by the row length, so one loop serves
// every axis and every number of dimensions. Results within a filter's reach of an edge wrap
// around into the next row; the caller discards those pixels.
#pragma once

#include <array>
#include <vector>

#include "support/simd.hpp"
#include "support/trig.hpp"

namespace wavelens::pde {

// Pixels are processed in groups of several packs, which spreads the cost of reading a tap.
inline constexpr Index kGroupPacks = 4;
inline constexpr Index kGroup = kGroupPacks * kLanes;
using Group = std::array<Pack, kGroupPacks>;

struct Tap {
  Index plane;
  Index shift;
  double weight;
};
using Filter = std::vector<Tap>;

// A filter for planes that lie `pitch` apart.
class PlacedFilter {
 public:
  PlacedFilter(const Filter& filter, Index pitch) {
    for (const Tap& tap : filter) taps_.push_back({tap.plane * pitch + tap.shift, tap.weight});
  }

  Group operator()(const double* pixel) const {
    Group total{};
    for (const auto& [offset, weight] : taps_) {
      for (Index i = 0; i < kGroupPacks; ++i)
        total[i] += weight * load(pixel + offset + i * kLanes);
    }
    return total;
  }

 private:
  std::vector<std::pair<Index, double>> taps_;
};

inline void store_group(double* to, const Group& group) {
  for (Index i = 0; i < kGroupPacks; ++i) store(to + i * kLanes, group[i]);
}

// The functions of the field u that terms are made of.
enum class Pointwise { identity, half_square, sine };

inline Pack apply(Pointwise function, Pack u) {
  if (function == Pointwise::identity) return u;
  return function == Pointwise::sine ? sin(u) : 0.5 * u * u;
}

// Maps the first `width` values of each of `rows` rows that lie `pitch` apart.
inline void apply_to_rows(Pointwise function, const double* in, Index rows, Index width,
                          Index pitch, double* out) {
  for (Index row = 0; row < rows * pitch; row += pitch) {
    for (Index i = row; i < row + width; i += kLanes) store(out + i, apply(function, load(in + i)));
  }
}

}  // namespace wavelens::pde
