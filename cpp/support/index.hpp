// The index type, and argument checks that reach Python as ValueError.
#pragma once

#include <cstddef>
#include <stdexcept>

namespace wavelens {

using Index = std::ptrdiff_t;

constexpr Index ceil_div(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index size) { return ceil_div(count, size) * size; }

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace wavelens
