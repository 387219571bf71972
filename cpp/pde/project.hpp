// Inner products of every pixel's time series with test functions. This shrinks a long movie to the
// few images that hold its signal.
#pragma once

#include "pde/filter.hpp"
#include "pde/movie.hpp"

namespace wavelens::pde {

// Test functions that share a stretch of frames: taps[rows[k]·length + t] weighs function(frame
// start + t) into the image images[k].
struct Projection {
  Index start;
  Index length;
  Pointwise function;
  const double* taps;
  std::vector<Index> rows, images;
};

// Writes out[image·pixels + pixel]. Neighbours in the list with the same frames share one read.
void project(const Movie& movie, const std::vector<Projection>& projections, double* out,
             int threads);

}  // namespace wavelens::pde
