// GGᴴ from real products, which use the vector units better than complex ones.
#pragma once

#include <Eigen/Core>

#include "support/parallel.hpp"

namespace wavelens::nah {

// The lower triangle of GGᴴ. Column 2m of `split` holds the real part of row m of G, and column
// 2m + 1 its imaginary part.
template <class Real>
Eigen::MatrixXcd outer_product(const Eigen::MatrixX<Real>& split, int threads) {
  constexpr Index kPanel = 192;
  const Index size = split.cols(), panels = ceil_div(size, kPanel);
  Eigen::MatrixX<Real> products(size, size);
  parallel_for(panels, threads, [&](Index panel) {
    const Index first = panel * kPanel, width = std::min(kPanel, size - first);
    const Index below = size - first - width;
    const auto columns = split.middleCols(first, width);
    products.block(first, first, width, width).template triangularView<Eigen::Lower>() =
        columns.transpose() * columns;
    products.block(first + width, first, below, width).noalias() =
        split.rightCols(below).transpose() * columns;
  });
  Eigen::MatrixXcd outer = Eigen::MatrixXcd::Zero(size / 2, size / 2);
  for (Index j = 0; j < size; j += 2) {
    for (Index i = j; i < size; i += 2) {
      outer(i / 2, j / 2) = {products(i, j) + products(i + 1, j + 1),
                             i == j ? 0 : products(i + 1, j) - products(i, j + 1)};
    }
  }
  return outer;
}

}  // namespace wavelens::nah
