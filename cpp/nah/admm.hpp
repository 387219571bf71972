// Minimises ½‖Gq − p‖² + R(q), for the R of `Variation` with one weight λ, by ADMM on z = Kq.
//
// The step in q is exact. With KᵀK = S·L·Lᵀ·S and s = LᵀSq, it is least norm in s for the matrix
// Ĝ = G·S·L⁻ᵀ, which has as few rows as there are receivers.
#pragma once

#include "nah/columns.hpp"
#include "nah/iterative.hpp"
#include "nah/smoother.hpp"

namespace wavelens::nah {

template <class Real>
class Admm {
 public:
  // `sparse` says whether R has the term ‖q‖₁.
  Admm(const Model& model, Index index, Index row_length, int order, bool sparse, int threads);

  // The residual is how far q has moved in the last third of the iterations, over ‖q‖.
  Report solve(std::span<const Complex> pressure, double weight, const Stopping& stopping,
               Complex* strengths, int threads) const;

 private:
  class Run;

  Index receivers_;
  int order_;
  double multiple_;  // of q in K
  Layout<Real> layout_;
  Smoother<Real> smoother_;
  std::vector<Index> slots_;  // of the sources in an image
  double scale_;              // brings G to a size that single precision holds
  Columns<Real> green_;       // Ĝ
  Split<double> outer_;       // ĜĜᴴ
};

// Whether single precision reaches this tolerance, on this grid and with weights this small.
bool single_precision_suffices(const Model& model, Index index, Index row_length, int order,
                               double least_weight, double tolerance);

}  // namespace wavelens::nah
