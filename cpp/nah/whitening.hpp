// The dense part of a Gaussian posterior with one variance for each source.
#pragma once

#include "support/split.hpp"

namespace wavelens::nah {

using ComplexFloat = std::complex<float>;

// With LLᴴ = G·diag(variance)·Gᴴ + diag(noise).
struct Whitening {
  Split<float> white;   // G·diag(√variance) on entry, and L⁻¹ times that afterwards
  Split<float> root;    // L⁻¹
  Buffer<float> share;  // of each variance that the data remove: the energy of a column of `white`

  // False if rounding leaves no such L.
  bool compute(const float* noise, int threads);

 private:
  Split<float> upper_;
};

// Writes L⁻¹ to `root` (receivers, receivers) and the squared norm of each column of L⁻¹G to
// `sensitivity`. G is (receivers, sources), by rows. Every variance must be positive. Both outputs
// are NaN if there is no L.
void whiten(const ComplexFloat* green, Index receivers, Index sources, const float* variance,
            float noise, Whitening& work, ComplexFloat* root, float* sensitivity, int threads);

}  // namespace wavelens::nah
