#include "bindings/setup.hpp"
#include "nah/faults.hpp"
#include "nah/svd.hpp"
#include "nah/tridiagonal.hpp"
#include "nah/whitening.hpp"
#include "support/parallel.hpp"

namespace wavelens::bindings {
namespace {

using namespace nah;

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

py::tuple tridiagonal(const Input<Complex>& a, int threads) {
  require(a.ndim() == 2 && a.size() > 0, "the matrix must have rows and columns");
  const Index rows = a.shape(0), columns = a.shape(1);
  auto diagonal = empty<double>({rows}), beside = empty<double>({rows - 1});
  auto scales = empty<Complex>({rows - 1}), reflectors = empty<Complex>({rows - 1, rows - 1});
  const Tridiagonal out{diagonal.mutable_data(), beside.mutable_data(), scales.mutable_data(),
                        reflectors.mutable_data()};
  without_gil([&] { tridiagonalise(a.data(), rows, columns, out, threads); });
  return py::make_tuple(diagonal, beside, scales, reflectors);
}

py::tuple neighbours(const Reals& points, const Reals& queries, Index rank) {
  const auto among = points_of(points), from = points_of(queries);
  auto indices = empty<Index>({std::ssize(from)});
  auto distances = empty<double>({std::ssize(from)});
  Index* index_data = indices.mutable_data();
  double* distance_data = distances.mutable_data();
  without_gil([&] { nearest(among, from, rank, index_data, distance_data); });
  return py::make_tuple(indices, distances);
}

py::tuple examination(const Reals& receivers, const Reals& sources, const Reals& k,
                      double impedance, const Table& table, const Input<Complex>& readings,
                      const Reals& reach, double width, int threads) {
  const Setup s(receivers, sources, k, impedance);
  require(has_shape(readings, {s.F, s.M}) && reach.size() == s.M,
          "each sensor needs its readings and a reach");
  const Model model = s.model(table);
  auto margins = empty<double>({s.F, s.M});
  auto predictions = empty<Complex>({s.F, s.M});
  double* margin = margins.mutable_data();
  Complex* prediction = predictions.mutable_data();
  without_gil([&] {
    parallel_jobs(s.F, threads, [&](Index f, int job_threads) {
      examine({model, reach.data(), width}, f, readings.data() + f * s.M, margin + f * s.M,
              prediction + f * s.M, job_threads);
    });
  });
  return py::make_tuple(margins, predictions);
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
    parallel_ranges(B, 1, threads, [&](Index begin, Index end) {
      Whitening work;
      for (Index b = begin; b < end; ++b) {
        whiten(green.data() + b * M * N, M, N, variance.data() + b * N, noise.data()[b], work,
               root + b * M * M, sensitivity + b * N, B == 1 ? threads : 1);
      }
    });
  });
  return py::make_tuple(roots, sensitivities);
}

}  // namespace

void bind_nah(py::module_& module) {
  module.def("green", green);
  module.def("radiate", field);
  module.def("svd", svd);
  module.def("tridiagonalise", tridiagonal);
  module.def("nearest", neighbours);
  module.def("examine", examination);
  module.def("whiten", whitening);
}

}  // namespace wavelens::bindings
