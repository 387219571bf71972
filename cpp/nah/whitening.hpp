// The dense part of a Gaussian posterior with one variance for each source.
#pragma once

#include <complex>

#include "support/index.hpp"

namespace wavelens::nah {

using ComplexFloat = std::complex<float>;

// With LLᴴ = G·diag(variance)·Gᴴ + noise·I, writes L⁻¹ to `root` (receivers, receivers) and the
// squared norm of each column of L⁻¹G to `sensitivity`. G is (receivers, sources), by rows.
// Every variance must be positive. Both outputs are NaN if rounding leaves no such L.
void whiten(const ComplexFloat* green, Index receivers, Index sources, const float* variance,
            float noise, ComplexFloat* root, float* sensitivity, int threads);

}  // namespace wavelens::nah
