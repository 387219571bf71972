#include "nah/svd.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "nah/outer_product.hpp"

namespace wavelens::nah {
namespace {

using Values = Eigen::Map<Eigen::VectorXd>;
using Vectors = Eigen::Map<Eigen::MatrixXcd>;

// Column 2m holds the real part of row m of G, and column 2m + 1 its imaginary part.
Eigen::MatrixXd split_green(const Model& model, Index index, int threads) {
  const Geometry& geometry = model.geometry;
  Eigen::MatrixXd split(geometry.padded_sources(), 2 * geometry.receivers());
  parallel_ranges(geometry.receivers(), 16, threads, [&](Index begin, Index end) {
    for (Index m = begin; m < end; ++m) {
      model.row(index, m, &split(0, 2 * m), &split(0, 2 * m + 1));
    }
  });
  return split;
}

void by_eigenvalues(const Eigen::MatrixXd& split, Values values, Vectors vectors, int threads) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> eigen(outer_product(split, threads));
  require(eigen.info() == Eigen::Success, "the Green's matrix is not finite");
  values = eigen.eigenvalues().reverse().cwiseMax(0).cwiseSqrt();
  vectors = eigen.eigenvectors().rowwise().reverse();
}

void by_factorisation(const Eigen::MatrixXd& split, Index sources, Values values, Vectors vectors) {
  const Index receivers = split.cols() / 2;
  Eigen::MatrixXcd adjoint(sources, receivers);
  for (Index m = 0; m < receivers; ++m) {
    adjoint.col(m).real() = split.col(2 * m).head(sources);
    adjoint.col(m).imag() = -split.col(2 * m + 1).head(sources);
  }
  if (sources > receivers) {  // Gᴴ = QR, and Rᴴ has the left singular vectors of G
    const Eigen::HouseholderQR<Eigen::MatrixXcd> qr(adjoint);
    adjoint = qr.matrixQR().topRows(receivers).triangularView<Eigen::Upper>();
  }
  const Eigen::BDCSVD<Eigen::MatrixXcd> svd(adjoint, Eigen::ComputeThinV);
  require(svd.info() == Eigen::Success, "the Green's matrix is not finite");
  values = svd.singularValues();
  vectors = svd.matrixV();
}

}  // namespace

void left_svd(const Model& model, bool precise, double* values, Complex* vectors, int threads) {
  const Geometry& geometry = model.geometry;
  const Index receivers = geometry.receivers(), rank = std::min(receivers, geometry.sources());
  require(receivers > 0, "there must be a receiver");
  parallel_jobs(std::ssize(model.wavenumbers), threads, [&](Index f, int job_threads) {
    const Eigen::MatrixXd split = split_green(model, f, job_threads);
    const Values job_values(values + f * rank, rank);
    const Vectors job_vectors(vectors + f * rank * receivers, receivers, rank);
    if (precise || rank < receivers) {
      by_factorisation(split, geometry.sources(), job_values, job_vectors);
    } else {
      by_eigenvalues(split, job_values, job_vectors, job_threads);
    }
  });
}

}  // namespace wavelens::nah
