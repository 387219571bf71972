// Per-pixel Gram matrices of a dictionary of PDE terms. The dictionary itself is never stored.
#pragma once

#include "pde/filter.hpp"
#include "pde/movie.hpp"

namespace wavelens::pde {

inline constexpr Index kMaxTerms = 48;

// A Gram matrix is stored as its lower triangle, row by row, with one plane of pixels per entry.
constexpr Index pair_index(Index i, Index j) {
  return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}
constexpr Index pair_count(Index terms) { return terms * (terms + 1) / 2; }

struct TimeFilter {
  Pointwise function;  // applied before the taps
  std::vector<double> taps;
};

struct Column {
  Filter filter;
  Pointwise function;  // applied after the taps
  bool times_centre;   // multiplied by the middle frame's sample, as in u·u_x
};

// Row r of the dictionary is made from frames [r·stride, r·stride + span).
//
// Its first planes are the outputs of `time_filters`. Each stage filters the planes so far and
// appends its outputs, and the columns filter those. With no time filters, the planes are the
// `span` frames themselves and there are no stages.
struct Dictionary {
  Index span;
  Index stride;
  std::vector<TimeFilter> time_filters;
  std::vector<std::vector<Filter>> stages;
  std::vector<Column> columns;
  // If not 0, the columns are those of paper_stencil.hpp for this many axes.
  std::uint8_t paper_axes;

  Index terms() const;
};

// Writes `gram`: (pair_count(terms), pixels).
void build_gram(const Movie& movie, const Dictionary& dictionary, double* gram, int threads);

}  // namespace wavelens::pde
