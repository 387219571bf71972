#include "bindings/bindings.hpp"
#include "nah/iterative.hpp"
#include "nah/svd.hpp"
#include "nah/whitening.hpp"
#include "support/parallel.hpp"

namespace wavelens::bindings {
namespace {

using namespace nah;
using Reals = Input<double>;
using Table = std::optional<Input<Complex>>;

std::span<const Point> points_of(const Reals& xyz) {
  require(xyz.ndim() == 2 && xyz.shape(1) == 3, "points must be (n, 3)");
  return {reinterpret_cast<const Point*>(xyz.data()), static_cast<std::size_t>(xyz.shape(0))};
}

// The arguments that every function here begins with.
struct Setup {
  Setup(const Reals& receivers, const Reals& sources, const Reals& k, double impedance)
      : geometry(points_of(receivers), points_of(sources), impedance),
        wavenumbers(k.data(), k.size()),
        F(k.size()),
        M(geometry.receivers()),
        N(geometry.sources()) {}

  Model model(const Table& table) const {
    require(!table || has_shape(*table, {F, M, N}), "a table must have the shape of G");
    return {geometry, wavenumbers, table ? table->data() : nullptr};
  }

  Geometry geometry;
  std::span<const double> wavenumbers;
  Index F, M, N;
};

py::array green(const Reals& receivers, const Reals& sources, const Reals& k, double impedance,
                const std::optional<Reals>& normals, int threads) {
  const Setup s(receivers, sources, k, impedance);
  require(!normals || has_shape(*normals, {s.M, 3}), "each receiver needs a normal");
  const Point* directions = normals ? points_of(*normals).data() : nullptr;
  auto out = empty<Complex>({s.F, s.M, s.N});
  Complex* data = out.mutable_data();
  without_gil([&] { green_matrix(s.geometry, s.wavenumbers, directions, data, threads); });
  return out;
}

py::array field(const Reals& receivers, const Reals& sources, const Reals& k, double impedance,
                const Input<Complex>& strengths, bool gradient, int threads) {
  const Setup s(receivers, sources, k, impedance);
  require(has_shape(strengths, {s.F, s.N}), "strengths must be (wavenumbers, sources)");
  auto out = empty<Complex>({s.F, s.M, gradient ? 4 : 1});
  Complex* data = out.mutable_data();
  without_gil(
      [&] { radiate(s.geometry, s.wavenumbers, strengths.data(), gradient, data, threads); });
  return out;
}

py::tuple svd(const Reals& receivers, const Reals& sources, const Reals& k, double impedance,
              const Table& table, bool precise, int threads) {
  const Setup s(receivers, sources, k, impedance);
  const Model model = s.model(table);
  auto values = empty<double>({s.F, std::min(s.M, s.N)});
  auto vectors = empty<Complex>({s.F, std::min(s.M, s.N), s.M});
  double* value_data = values.mutable_data();
  Complex* vector_data = vectors.mutable_data();
  without_gil([&] { left_svd(model, precise, value_data, vector_data, threads); });
  return py::make_tuple(values, vectors);
}

// FISTA for order 0, and Condat-Vu for differences of order 1 or 2.
py::tuple minimise(const Reals& receivers, const Reals& sources, const Reals& k, double impedance,
                   const Table& table, const Input<Complex>& pressure, const Reals& scales,
                   const Reals& sparsity, const Reals& variation, int order, Index row_length,
                   double tolerance, Index max_iterations, int threads) {
  const Setup s(receivers, sources, k, impedance);
  require(has_shape(pressure, {s.F, s.M}) && scales.size() == s.F && sparsity.size() == s.F &&
              variation.size() == s.F,
          "each wavenumber needs pressures, a scale and weights");
  const Model model = s.model(table);
  auto strengths = empty<Complex>({s.F, s.N});
  auto iterations = empty<Index>({s.F});
  auto residuals = empty<double>({s.F});
  Complex* q = strengths.mutable_data();
  Index* iteration_data = iterations.mutable_data();
  double* residual_data = residuals.mutable_data();
  without_gil([&] {
    parallel_jobs(s.F, threads, [&](Index f, int job_threads) {
      const Problem problem{
          model, f, scales.data()[f], {pressure.data() + f * s.M, static_cast<std::size_t>(s.M)}};
      const Stopping stopping{tolerance, max_iterations};
      const Variation penalty{row_length, order, variation.data()[f], sparsity.data()[f]};
      const Report report =
          order == 0 ? fista(problem, penalty.sparsity, stopping, q + f * s.N, job_threads)
                     : condat_vu(problem, penalty, stopping, q + f * s.N, job_threads);
      iteration_data[f] = report.iterations;
      residual_data[f] = report.residual;
    });
  });
  return py::make_tuple(strengths, iterations, residuals);
}

py::tuple whitening(const Input<ComplexFloat>& green, const Input<float>& variance,
                    const Input<float>& noise, int threads) {
  require(green.ndim() == 3 && green.size() > 0, "G must be (problems, receivers, sources)");
  const Index B = green.shape(0), M = green.shape(1), N = green.shape(2);
  require(has_shape(variance, {B, N}) && noise.size() == B,
          "each problem needs its sources' variances and a noise level");
  auto roots = empty<ComplexFloat>({B, M, M});
  auto sensitivities = empty<float>({B, N});
  ComplexFloat* root = roots.mutable_data();
  float* sensitivity = sensitivities.mutable_data();
  without_gil([&] {
    parallel_jobs(B, threads, [&](Index b, int job_threads) {
      whiten(green.data() + b * M * N, M, N, variance.data() + b * N, noise.data()[b],
             root + b * M * M, sensitivity + b * N, job_threads);
    });
  });
  return py::make_tuple(roots, sensitivities);
}

}  // namespace

void bind_nah(py::module_& module) {
  module.def("green", green);
  module.def("radiate", field);
  module.def("svd", svd);
  module.def("minimise", minimise);
  module.def("whiten", whitening);
}

}  // namespace wavelens::bindings
