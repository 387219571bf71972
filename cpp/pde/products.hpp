// Sums the products of a dictionary's columns into Gram matrices.
#pragma once

#include "pde/gram.hpp"

namespace wavelens::pde {

// Gram entries are summed in registers, kTile by kTile. Rows are padded with zeros to whole tiles.
inline constexpr Index kTile = 3;

template <bool diagonal>
inline void add_tile(const Pack* columns, Index width, Index rows, Index terms, Index top,
                     Index left, double* gram, Index pitch) {
  Pack total[kTile][kTile];
#pragma GCC unroll 9
  for (Index k = 0; k < kTile * kTile; ++k) total[k / kTile][k % kTile] = Pack{};
  for (const Pack* row = columns; row < columns + rows * width; row += width) {
    Pack down[kTile], across[kTile];
    for (Index i = 0; i < kTile; ++i) down[i] = load_once<Pack>(row + top + i);
    for (Index j = 0; j < kTile; ++j)
      across[j] = diagonal ? down[j] : load_once<Pack>(row + left + j);
    for (Index i = 0; i < kTile; ++i) {
      for (Index j = 0; j < (diagonal ? i + 1 : kTile); ++j) total[i][j] += down[i] * across[j];
    }
  }
#pragma GCC unroll 9
  for (Index k = 0; k < kTile * kTile; ++k) {
    const Index i = k / kTile, j = k % kTile;
    if (top + i >= terms || (diagonal && j > i)) continue;
    double* entry = gram + (pair_count(top + i) + left + j) * pitch;
    store(entry, load(entry) + total[i][j]);
  }
}

// columns[row][term] holds one pack of pixels, and `gram` points at the same pixels.
inline void add_products(const Pack* columns, Index rows, Index terms, double* gram, Index pitch) {
  const Index width = round_up(terms, kTile);
  for (Index top = 0; top < terms; top += kTile) {
    for (Index left = 0; left < top; left += kTile) {
      add_tile<false>(columns, width, rows, terms, top, left, gram, pitch);
    }
    add_tile<true>(columns, width, rows, terms, top, top, gram, pitch);
  }
}

}  // namespace wavelens::pde
