// The evidence against each sensor. python/wavelens/nah/faults.py explains the idea, and judges.
#pragma once

#include "nah/green.hpp"

namespace wavelens::nah {

// For each query, the point that is `rank`-th nearest, counted from 0, and its distance.
void nearest(std::span<const Point> points, std::span<const Point> queries, Index rank,
             Index* indices, double* distances);

struct Examination {
  const Model& model;
  const double* reach;  // for each sensor, how far its bad reading spoils others' predictions
  double width;         // sources this close share their variance
};

// For the readings at one wavenumber, of which the largest is about 1: the log-likelihood by which
// a fault beats any extra source at each sensor, and what the other sensors predict for it.
void examine(const Examination& setup, Index index, const Complex* readings, double* margins,
             Complex* predictions, int threads);

}  // namespace wavelens::nah
