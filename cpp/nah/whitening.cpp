#include "nah/whitening.hpp"

#include <Eigen/Cholesky>
#include <vector>

#include "nah/outer_product.hpp"

namespace wavelens::nah {
namespace {

// Columns [first, first + count) of G·diag(√variance), as `outer_product` takes them.
Eigen::MatrixXf scaled_split(const ComplexFloat* green, Index receivers, Index sources,
                             const float* variance, Index first, Index count) {
  const Eigen::ArrayXf scale = Eigen::ArrayXf::Map(variance + first, count).sqrt();
  Eigen::MatrixXf split(count, 2 * receivers);
  for (Index m = 0; m < receivers; ++m) {
    const float* row = reinterpret_cast<const float*>(green + m * sources + first);
    float *re = &split(0, 2 * m), *im = &split(0, 2 * m + 1);
    for (Index i = 0; i < count; ++i) {
      re[i] = scale[i] * row[2 * i];
      im[i] = scale[i] * row[2 * i + 1];
    }
  }
  return split;
}

// What a split matrix is multiplied by, from the right, to apply `lower` to the complex one.
Eigen::MatrixXf real_form(const Eigen::MatrixXcf& lower) {
  Eigen::MatrixXf upper(2 * lower.rows(), 2 * lower.rows());
  for (Index i = 0; i < lower.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const ComplexFloat z = lower(i, j);
      upper.block<2, 2>(2 * j, 2 * i) << z.real(), z.imag(), -z.imag(), z.real();
    }
  }
  return upper;
}

}  // namespace

void whiten(const ComplexFloat* green, Index receivers, Index sources, const float* variance,
            float noise, ComplexFloat* root, float* sensitivity, int threads) {
  // The pieces follow from the sizes alone, so that the sum's order does not depend on the threads.
  const Index pieces = 2 * ceil_div(sources, 2 * std::max<Index>(480, 4 * receivers));
  const Index piece = ceil_div(sources, pieces), used = ceil_div(sources, piece);
  std::vector<Eigen::MatrixXf> splits(used);
  std::vector<Eigen::MatrixXcd> sums(used);
  parallel_for(used, threads, [&](Index i) {
    const Index count = std::min(piece, sources - i * piece);
    splits[i] = scaled_split(green, receivers, sources, variance, i * piece, count);
    sums[i] = outer_product(splits[i], 1);
  });
  for (Index i = 1; i < used; ++i) sums[0] += sums[i];
  sums[0].diagonal().array() += noise;

  const Eigen::LLT<Eigen::MatrixXcf> cholesky(sums[0].cast<ComplexFloat>());
  Eigen::MatrixXcf inverse = Eigen::MatrixXcf::Identity(receivers, receivers);
  cholesky.matrixL().solveInPlace(inverse);
  if (cholesky.info() != Eigen::Success) inverse.setConstant(NAN);
  Eigen::MatrixXcf::Map(root, receivers, receivers) = inverse.transpose();

  const Eigen::MatrixXf upper = real_form(inverse);
  parallel_for(used, threads, [&](Index i) {
    const Eigen::MatrixXf white = splits[i] * upper.triangularView<Eigen::Upper>();
    auto total = Eigen::ArrayXf::Map(sensitivity + i * piece, white.rows()).setZero();
    for (const auto& column : white.colwise()) total += column.array().square();
    total /= Eigen::ArrayXf::Map(variance + i * piece, white.rows());
  });
}

}  // namespace wavelens::nah
