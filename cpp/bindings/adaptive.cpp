#include "bindings/movie.hpp"
#include "pde/despike.hpp"
#include "pde/pooling.hpp"
#include "pde/project.hpp"
#include "pde/regression.hpp"

namespace wavelens::bindings {
namespace {

using namespace pde;

// Each block is its first frame, its function, a table of taps, and the rows of that for
// the images that it fills.
py::array projected(const py::array& samples,
                    const std::vector<std::tuple<Index, std::string, Input<double>,
                                                 std::vector<Index>, std::vector<Index>>>& blocks,
                    int threads) {
  const Movie movie = movie_of(samples);
  Index count = 0;
  std::vector<Projection> projections;
  for (const auto& [start, function, taps, rows, images] : blocks) {
    require(taps.ndim() == 2 && rows.size() == images.size(), "each image needs a row of taps");
    for (const Index row : rows) require(0 <= row && row < taps.shape(0), "no such row");
    projections.push_back(
        {start, taps.shape(1), pointwise_of(function), taps.data(), rows, images});
    count += std::ssize(images);
  }
  for (const Projection& projection : projections) {
    for (const Index image : projection.images)
      require(0 <= image && image < count, "no such image");
  }
  auto out = empty<double>({count, movie.pixels()});
  double* data = out.mutable_data();
  without_gil([&] { project(movie, projections, data, threads); });
  return out;
}

py::array despiked(const py::array& samples, int threads) {
  const Movie movie = movie_of(samples);
  auto out = empty<double>({movie.shape.begin(), movie.shape.end()});
  double* data = out.mutable_data();
  without_gil([&] { despike(movie, data, threads); });
  return out;
}

std::array<Index, 3> shape_of(const Input<double>& planes) {
  require(planes.ndim() == 4, "planes must have the axes (plane, z, y, x)");
  return {planes.shape(1), planes.shape(2), planes.shape(3)};
}

py::array_t<double> empty_like(const py::array& array) {
  return empty<double>({array.shape(), array.shape() + array.ndim()});
}

py::array pooled(const Input<double>& planes, Index first, Index last, int threads) {
  const auto shape = shape_of(planes);
  auto out = empty_like(planes);
  double* data = out.mutable_data();
  without_gil([&] { pool(planes.data(), planes.shape(0), shape, first, last, data, threads); });
  return out;
}

py::array averaged(const Input<double>& planes, Index level, int threads) {
  const auto shape = shape_of(planes);
  auto out = empty_like(planes), weights = empty_like(planes);
  double *data = out.mutable_data(), *room = weights.mutable_data();
  without_gil(
      [&] { local_mean(planes.data(), planes.shape(0), shape, level, data, room, threads); });
  return out;
}

// `tables` holds the signal's and the noise's planes, and optionally the cross products'.
py::tuple regression(const Input<double>& planes, const Input<double>& local,
                     const Input<Index>& tables, int threads) {
  require(planes.ndim() == 2 && has_shape(local, {planes.shape(0), planes.shape(1)}),
          "planes and local must be (planes, pixels)");
  require(tables.ndim() == 3 && tables.shape(0) >= 2 && tables.shape(1) >= 2 &&
              tables.shape(1) == tables.shape(2),
          "tables must be (2 or 3, terms, terms)");
  for (Index i = 0; i < tables.size(); ++i) {
    require(0 <= tables.data()[i] && tables.data()[i] < planes.shape(0), "no such plane");
  }
  const Index pixels = planes.shape(1), terms = tables.shape(1);
  auto each = empty<double>({3, terms - 1, pixels}), whole = empty<double>({2, pixels});
  const Regression problem{planes.data(),
                           local.data(),
                           pixels,
                           terms,
                           tables.data(0),
                           tables.data(1),
                           tables.shape(0) > 2 ? tables.data(2) : nullptr};
  const RegressionResult result{each.mutable_data(0), each.mutable_data(1), each.mutable_data(2),
                                whole.mutable_data(0), whole.mutable_data(1)};
  without_gil([&] { regress(problem, result, threads); });
  return py::make_tuple(each, whole);
}

}  // namespace

void bind_adaptive(py::module_& module) {
  module.def("project", projected);
  module.def("despike", despiked);
  module.def("pool", pooled);
  module.def("local_mean", averaged);
  module.def("regress", regression);
}

}  // namespace wavelens::bindings
