// Repairs single bad samples of a movie.
#pragma once

#include "pde/movie.hpp"

namespace wavelens::pde {

// Copies the movie to out[frame·pixels + pixel], interpolating in time across spikes and across
// isolated samples that are not finite. A wave with four or more samples a period has no feature
// one sample wide, so a spike is a second difference far above both the pixel's mean and its
// neighbours.
void despike(const Movie& movie, double* out, int threads);

}  // namespace wavelens::pde
