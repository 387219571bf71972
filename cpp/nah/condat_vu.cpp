#include "nah/iterative.hpp"
#include "nah/misfit.hpp"

namespace wavelens::nah {
namespace {

// Rows lie one idle slot apart. That slot is the zero to the right of one row and to the left of
// the next, so differences need no tests for the edge.
template <int order>
struct Differences {
  // An upper bound on the squared norm of (Dx, Dy).
  static constexpr double kSquaredNorm = order == 1 ? 8 : 32;

  static ComplexPack forward(const SplitArray& q, Index slot, Index step) {
    if constexpr (order == 1) return q.pack(slot + step) - q.pack(slot);
    return q.pack(slot + step) + q.pack(slot - step) - 2.0 * q.pack(slot);
  }

  static ComplexPack adjoint(const SplitArray& w, Index slot, Index step) {
    if constexpr (order == 1) return w.pack(slot - step) - w.pack(slot);
    return forward(w, slot, step);
  }
};

template <int order>
Report solve(const Problem& problem, const Variation& penalty, const Stopping& stopping,
             Complex* strengths, int threads) {
  using D = Differences<order>;
  const Index receivers = problem.model.geometry.receivers(),
              sources = problem.model.geometry.sources();
  Misfit misfit(problem.model, problem.index, problem.scale, penalty.row_length, 1, threads);
  const Index slots = misfit.slots(), pitch = penalty.row_length + 1;
  // First differences also step from the zeros above the first row into it.
  const Index lead = order == 1 ? round_up(pitch, kLanes) : 0;
  SplitArray q(slots), overshot(slots, lead + pitch), along_x(slots, lead + pitch),
      along_y(slots, lead + pitch);
  Buffer<double> is_source(slots);
  for (Index i = 0; i < sources; ++i) is_source[misfit.slot_of(i)] = 1;

  // Convergence needs 1/τ − σ‖D‖² > ½. The misfit's flat directions are the slow ones, and they
  // move at a speed of τ, so the dual step gets only a small share.
  constexpr double kDualShare = 0.1;
  const double sigma = kDualShare / D::kSquaredNorm, tau = 0.99 / (0.5 + kDualShare);

  enum { kChange, kGradient, kSize, kDualChange };
  const auto primal_step = [&](Index slot, const ComplexPack& gradient, Misfit::Sums& sums) {
    const ComplexPack now = q.pack(slot);
    const ComplexPack force =
        gradient + D::adjoint(along_x, slot, 1) + D::adjoint(along_y, slot, pitch);
    ComplexPack next = load(&is_source[slot]) * (now - tau * force);
    if (penalty.sparsity > 0) next = shrink(next, tau * penalty.sparsity);
    q.set(slot, next);
    overshot.set(slot, 2.0 * next - now);
    sums[kChange] += norm(next - now);
    sums[kGradient] += norm(gradient);
    sums[kSize] += norm(next);
    return next;
  };
  const auto dual_step = [&](Index begin, Index end, Misfit::Sums& sums) {
    Pack change{};
    for (Index slot = begin; slot < end; slot += kLanes) {
      const ComplexPack old_x = along_x.pack(slot), old_y = along_y.pack(slot);
      const Pack step = order == 1 ? broadcast(sigma) : sigma * load(&is_source[slot]);
      const ComplexPack x = old_x + step * D::forward(overshot, slot, 1);
      const ComplexPack y = old_y + step * D::forward(overshot, slot, pitch);
      const Pack length = sqrt(norm(x) + norm(y));
      const Pack clip = length > penalty.variation ? penalty.variation / length : broadcast(1);
      along_x.set(slot, clip * x);
      along_y.set(slot, clip * y);
      change += norm(clip * x - old_x) + norm(clip * y - old_y);
    }
    sums[kDualChange] += change;
  };
  // Each range takes its own dual step at once, except within a row of a seam, where the
  // neighbouring range may still be at work.
  const Index hem = round_up(pitch, kLanes);
  const auto inner_dual_step = [&](Index begin, Index end, Misfit::Sums& sums) {
    dual_step(begin == 0 ? -lead : begin + hem, end == slots ? end : end - hem, sums);
  };
  const std::vector<Index> seams = misfit.seams();

  std::vector<Complex> residual(receivers), radiated(receivers);
  Report report;
  Crew::run(misfit.useful_threads(threads), [&](Crew& crew) {
    while (!stopping.reached(report)) {
      for (Index m = 0; m < receivers; ++m) residual[m] = radiated[m] - problem.pressure[m];
      auto sums = misfit.sweep(crew, residual, radiated, primal_step, inner_dual_step);
      Index done = -lead;
      for (const Index seam : std::span(seams).subspan(1)) {
        dual_step(std::max(seam - hem, done), std::min(seam + hem, slots), sums);
        done = seam + hem;
      }
      report = {report.iterations + 1, std::max(relative(sums[kChange], sums[kGradient]) / tau,
                                                relative(sums[kDualChange], sums[kSize]) / sigma)};
    }
  });
  for (Index i = 0; i < sources; ++i) strengths[i] = q[misfit.slot_of(i)];
  return report;
}

}  // namespace

Report condat_vu(const Problem& problem, const Variation& penalty, const Stopping& stopping,
                 Complex* strengths, int threads) {
  require(penalty.row_length > 0 && problem.model.geometry.sources() % penalty.row_length == 0,
          "the sources must fill whole rows");
  require(penalty.order == 1 || penalty.order == 2, "the order must be 1 or 2");
  return (penalty.order == 1 ? solve<1> : solve<2>)(problem, penalty, stopping, strengths, threads);
}

}  // namespace wavelens::nah
