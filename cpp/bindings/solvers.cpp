#include "bindings/setup.hpp"
#include "nah/admm.hpp"
#include "nah/working_set.hpp"

namespace wavelens::bindings {
namespace {

using namespace nah;

// Many rows are solved in chains of this length, in which the working-set solver starts from the
// row before if the two are alike.
constexpr Index kChain = 16;

// For pressures of unit norm.
bool alike(std::span<const Complex> p, const Complex* other) {
  Complex overlap = 0;
  for (const Complex& each : p) overlap += each * std::conj(*other++);
  return std::norm(overlap) > 0.98;
}

// Wavenumber f has the rows [starts[f], starts[f + 1]) of `pressure`, which share its set-up.
// `order` is that of the differences, or 0 for none. With `scales`, 1 over each largest singular
// value, the published solvers run.
py::tuple minimise(const Reals& receivers, const Reals& sources, const Reals& k, double impedance,
                   const Table& table, const Input<Index>& starts, const Input<Complex>& pressure,
                   const Reals& weights, const std::optional<Reals>& scales, int order, bool sparse,
                   Index row_length, double tolerance, Index max_iterations, int threads) {
  const Setup s(receivers, sources, k, impedance);
  const Index rows = weights.size(), *start = starts.data();
  require(has_shape(pressure, {rows, s.M}) && (!scales || scales->size() == s.F) &&
              starts.size() == s.F + 1 && start[0] == 0 && start[s.F] == rows &&
              std::is_sorted(start, start + s.F + 1, std::less_equal{}),
          "each row needs a wavenumber, pressures and a weight");
  const Model model = s.model(table);
  auto strengths = empty<Complex>({rows, s.N});
  auto iterations = empty<Index>({rows});
  auto residuals = empty<double>({rows});
  Complex* q = strengths.mutable_data();
  Index* iteration_data = iterations.mutable_data();
  double* residual_data = residuals.mutable_data();

  interruptibly([&](Interruption& interruption) {
    const Stopping stopping{tolerance, max_iterations, interruption};
    parallel_jobs(s.F, threads, [&](Index f, int shared) {
      if (interruption.asked()) return;
      const auto each_row = [&](auto&& solve) {
        const Index count = start[f + 1] - start[f], chain = count > 4 * kChain ? kChain : 1;
        parallel_jobs(ceil_div(count, chain), shared, [&](Index job, int own) {
          const Index first = start[f] + job * chain;
          for (Index row = first; row < std::min(first + chain, start[f + 1]); ++row) {
            const std::span p(pressure.data() + row * s.M, static_cast<std::size_t>(s.M));
            Complex* out = q + row * s.N;
            if (row > first && alike(p, p.data() - s.M)) {
              std::copy_n(out - s.N, s.N, out);
            } else {
              std::fill_n(out, s.N, 0);
            }
            const Report report = solve(p, weights.data()[row], out, own);
            iteration_data[row] = report.iterations;
            residual_data[row] = report.residual;
          }
        });
      };
      const auto by = [&](const auto& solver) {
        each_row([&](auto p, double weight, Complex* out, int own) {
          return solver.solve(p, weight, stopping, out, own);
        });
      };
      const double least_weight =
          *std::min_element(weights.data(start[f]), weights.data() + start[f + 1]);
      if (scales) {
        each_row([&](auto p, double weight, Complex* out, int own) {
          const Problem problem{model, f, scales->data()[f], p};
          weight *= problem.scale;
          const Variation penalty{row_length, order, weight, sparse ? weight : 0};
          const Report report = order == 0 ? fista(problem, weight, stopping, out, own)
                                           : condat_vu(problem, penalty, stopping, out, own);
          for (Index n = 0; n < s.N; ++n) out[n] *= problem.scale;
          return report;
        });
      } else if (order == 0) {
        by(WorkingSetSolver(model, f, shared));
      } else if (single_precision_suffices(model, f, row_length, order, least_weight, tolerance)) {
        by(Admm<float>(model, f, row_length, order, sparse, shared));
      } else {
        by(Admm<double>(model, f, row_length, order, sparse, shared));
      }
    });
  });
  return py::make_tuple(strengths, iterations, residuals);
}

}  // namespace

void bind_solvers(py::module_& module) { module.def("minimise", minimise); }

}  // namespace wavelens::bindings
