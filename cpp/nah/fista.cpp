#include "nah/iterative.hpp"
#include "nah/misfit.hpp"

namespace wavelens::nah {

Report fista(const Problem& problem, double sparsity, const Stopping& stopping, Complex* strengths,
             int threads) {
  const Index receivers = problem.model.geometry.receivers(),
              sources = problem.model.geometry.sources();
  Misfit misfit(problem.model, problem.index, problem.scale, sources, 0, threads);
  SplitArray current(misfit.slots()), previous(misfit.slots());
  std::vector<Complex> residual(receivers), radiated(receivers), radiated_before(receivers);
  enum { kChange, kGradient, kAlignment };
  double t = 1, momentum = 0;
  Report report;
  Crew::run(misfit.useful_threads(threads), [&](Crew& crew) {
    while (!stopping.reached(report)) {
      // G is linear, so extrapolating Gq stands for radiating the extrapolated point.
      for (Index m = 0; m < receivers; ++m) {
        residual[m] =
            radiated[m] + momentum * (radiated[m] - radiated_before[m]) - problem.pressure[m];
      }
      std::swap(radiated, radiated_before);
      const auto sums = misfit.sweep(
          crew, residual, radiated,
          [&](Index slot, const ComplexPack& gradient, Misfit::Sums& sums) {
            const ComplexPack now = current.pack(slot);
            const ComplexPack ahead = now + momentum * (now - previous.pack(slot));
            const ComplexPack next = shrink(ahead - gradient, sparsity);
            previous.set(slot, next);
            sums[kChange] += norm(next - ahead);
            sums[kGradient] += norm(gradient);
            sums[kAlignment] += dot(next - ahead, next - now);
            return next;
          },
          [](Index, Index, Misfit::Sums&) {});
      std::swap(current, previous);
      if (sum(sums[kAlignment]) < 0) t = 1;  // the momentum has begun to point uphill
      const double next_t = (1 + std::sqrt(1 + 4 * t * t)) / 2;
      momentum = (t - 1) / next_t;
      t = next_t;
      report = {report.iterations + 1, relative(sums[kChange], sums[kGradient])};
    }
  });
  for (Index i = 0; i < sources; ++i) strengths[i] = current[i];
  return report;
}

}  // namespace wavelens::nah
