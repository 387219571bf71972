#include "nah/working_set.hpp"

#include <Eigen/QR>
#include <numeric>
#include <utility>

#include "nah/nonnegative.hpp"

namespace wavelens::nah {
namespace {

using Eigen::VectorXcd;
using Eigen::VectorXd;

constexpr Index kNewcomers = 32;  // beyond as many as are active already
// λ falls by this factor whenever the residual is below kClose, until it is the one asked for.
constexpr double kDescent = 0.02, kClose = 0.5;
constexpr double kLeastWeight = 1e-7;  // of the λ that silences every source
constexpr double kRounding = 1e-13;
constexpr Index kMostStalls = 3;

// The problem on the working set. Each column is turned so that its strength will be nearly real.
class Restricted {
 public:
  void set(const Split<double>& columns, std::span<const Complex> pressure, double weight) {
    const Index rows = columns.rows(), count = columns.columns();
    weight_ = weight;
    if (2 * count > rows) {
      columns_ = columns;
      pressure_ = VectorXcd::Map(pressure.data(), rows);
      return;
    }
    // Few columns span few directions, and only those matter.
    Eigen::MatrixXcd both = Eigen::MatrixXcd::NullaryExpr(
        rows, count + 1, [&](Index i, Index j) { return j < count ? columns(i, j) : pressure[i]; });
    const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXcd>> in_place(both);
    columns_.reset(count, count);
    for (Index i = 0; i < count; ++i) {
      for (Index j = i; j < count; ++j) columns_.set(i, j, both(i, j));
    }
    pressure_ = both.col(count).head(count);
  }

  // f(η), which the two functions below then refer to. It is infinite if C cannot be factorised.
  double value(const VectorXd& sizes, int threads) {
    const Index rows = columns_.rows();
    std::vector<Index> active;
    for (Index j = 0; j < sizes.size(); ++j) {
      if (sizes[j] > 0) active.push_back(j);
    }
    const VectorXd scales = sizes(active).cwiseSqrt();
    work_.reset(rows, std::ssize(active));
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < work_.columns(); ++j)
        work_.set(i, j, scales[j] * columns_(i, active[j]));
    }
    upper_.reset(rows, rows);
    add_outer_product(work_, upper_, threads);
    for (Index i = 0; i < rows; ++i) upper_.re(i)[i] += weight_;
    if (!factorise(upper_)) return HUGE_VAL;
    white_.reset(rows, 1);
    for (Index i = 0; i < rows; ++i) white_.set(i, 0, pressure_[i]);
    substitute(upper_, white_, 1);
    double total = sizes.sum();
    for (Index i = 0; i < rows; ++i) total += std::norm(white_(i, 0));
    return weight_ / 2 * total;
  }

  // λ·Re(GᴴC⁻¹G), in its upper triangle.
  Eigen::MatrixXd curvature(int threads) {
    work_ = columns_;
    substitute(upper_, work_, threads);
    const Index count = work_.columns();
    const Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> parts(
        work_.re(0), count, 2 * work_.rows(), Eigen::OuterStride<>(work_.pitch()));
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(count, count);
    matrix.selfadjointView<Eigen::Upper>().rankUpdate(parts, weight_);
    return matrix;
  }

  // GᴴC⁻¹p, which times η is the strengths.
  VectorXcd scores() const {
    VectorXcd solved(columns_.rows());
    for (Index i = solved.size() - 1; i >= 0; --i) {
      double re = white_.re(i)[0], im = white_.im(i)[0];
      for (Index j = i + 1; j < solved.size(); ++j) {
        re -= upper_.re(i)[j] * solved[j].real() - upper_.im(i)[j] * solved[j].imag();
        im -= upper_.re(i)[j] * solved[j].imag() + upper_.im(i)[j] * solved[j].real();
      }
      solved[i] = Complex(re, im) / upper_.re(i)[i];
    }
    Split<double> row(1, columns_.columns());
    add_adjoint_product(columns_, solved.data(), row);
    return VectorXcd::NullaryExpr(row.columns(), [&](Index j) { return std::conj(row(0, j)); });
  }

 private:
  Split<double> columns_, work_, upper_, white_;
  VectorXcd pressure_;
  double weight_ = 0;
};

// The sizes η after one step from `sizes`, where |Gᴴ(p − Gq)| is `forces`. It leaves `problem`
// there.
VectorXd step(Restricted& problem, const VectorXd& sizes, const VectorXd& forces, double weight,
              int threads) {
  const double value = problem.value(sizes, threads);
  if (!std::isfinite(value)) return sizes;
  const Eigen::MatrixXd curvature = problem.curvature(threads);
  const auto improves = [&](const VectorXd& next) {
    return problem.value(next, threads) <= value * (1 + kRounding);
  };
  // Asking for forces of λ is exact for a lone source, and takes half the steps of Newton's own.
  const VectorXd bold = nonnegative_minimum(curvature, forces.array() - weight, sizes);
  if (improves(bold)) return bold;
  const VectorXd ratios = (forces / weight).cwiseMax(1e-3);
  const VectorXd newton = nonnegative_minimum(ratios.asDiagonal() * curvature * ratios.asDiagonal(),
                                              weight / 2 * (ratios.array().square() - 1), sizes);
  for (double length = 1; length > 1e-6; length /= 2) {
    const VectorXd next = (1 - length) * sizes + length * newton;
    if (improves(next)) return next;
  }
  problem.value(sizes, threads);
  return sizes;
}

// Adds idle sources whose force is over λ: mostly the strongest, but those stand together, so also
// some from all the rest.
void add_newcomers(std::vector<Index>& members, const std::vector<double>& squares, double weight) {
  std::vector<double> sizes = squares;
  for (const Index n : members) sizes[n] = 0;
  const auto strongest = std::max_element(sizes.begin(), sizes.end());
  const double least = weight * weight, most = *strongest;
  if (most <= least) return;
  const Index wanted = kNewcomers + std::ssize(members);
  members.push_back(strongest - sizes.begin());
  *strongest = 0;

  // A rough order will do, and counting gives one far sooner than sorting.
  constexpr Index kBins = 512;
  std::vector<Index> over(sizes.size());
  Index count = 0, places[kBins + 1] = {};
  for (Index n = 0; n < std::ssize(sizes); ++n) over[count] = n, count += sizes[n] > least;
  const double per_bin = (kBins - 1) / (most - least);
  const auto bin = [&](Index i) { return static_cast<Index>((most - sizes[over[i]]) * per_bin); };
  for (Index i = 0; i < count; ++i) ++places[bin(i) + 1];
  std::partial_sum(places, places + kBins, places);
  std::vector<Index> ranked(count);
  for (Index i = 0; i < count; ++i) ranked[places[bin(i)]++] = over[i];
  for (Index i = 0, taken = std::min(count, wanted); i < taken; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(taken);
    const double skipped = share * share * share * static_cast<double>(count - taken);
    members.push_back(ranked[i + static_cast<Index>(skipped)]);
  }
}

}  // namespace

WorkingSetSolver::WorkingSetSolver(const Model& model, Index index, int threads)
    : receivers_(model.geometry.receivers()),
      sources_(model.geometry.sources()),
      green_(receivers_, sources_, threads) {
  parallel_ranges(green_.count(), 1, threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) model.fill(index, green_.first(i), green_[i], 1);
  });
}

Report WorkingSetSolver::solve(std::span<const Complex> pressure, double sparsity,
                               const Stopping& stopping, Complex* strengths, int threads) const {
  std::vector<Index> members;
  std::vector<double> member_sizes;
  for (Index n = 0; n < sources_; ++n) {
    if (strengths[n] == 0.0) continue;
    members.push_back(n);
    member_sizes.push_back(std::abs(std::exchange(strengths[n], 0)));
  }
  std::vector<Complex> residual(pressure.begin(), pressure.end()), forces(sources_);
  std::vector<double> squares(sources_);
  Split<double> columns;
  Restricted problem;
  double weight = 0, least_value = HUGE_VAL;
  Index stalls = 0;
  for (Report report;; ++report.iterations) {
    parallel_ranges(green_.count(), 1, threads, [&](Index begin, Index end) {
      Split<double> row;
      for (Index i = begin; i < end; ++i) {
        row.reset(1, green_[i].columns());
        add_adjoint_product(green_[i], residual.data(), row);
        for (Index j = 0, n = green_.first(i); j < row.columns(); ++j, ++n) {
          forces[n] = std::conj(row(0, j));
          squares[n] = std::norm(forces[n]);
        }
      }
    });
    const double strongest = std::sqrt(std::accumulate(
        squares.begin(), squares.end(), 0.0, [](double a, double b) { return std::max(a, b); }));
    const bool guessed = report.iterations == 0 && !members.empty();
    if (report.iterations == 0) {
      if (!(strongest > sparsity)) return {0, 0};
      sparsity = std::max(sparsity, kLeastWeight * strongest);
      weight = guessed ? sparsity : strongest;
    }
    if (!guessed) {
      double imbalance = std::max(strongest / weight - 1, 0.0);
      for (const Index n : members) {
        imbalance = std::max(imbalance, 1 - std::sqrt(squares[n]) / weight);
      }
      report.residual = weight > sparsity ? HUGE_VAL : imbalance;
      if (stopping.reached(report) || stalls > kMostStalls) return report;
      if (weight > sparsity && imbalance < kClose) {
        weight = std::max(sparsity, kDescent * weight);
        least_value = HUGE_VAL;
      }
      add_newcomers(members, squares, weight);
    }
    const Index count = std::ssize(members);
    member_sizes.resize(count);
    VectorXd sizes = VectorXd::Map(member_sizes.data(), count), pulls(count);
    VectorXcd turns(count);
    columns.reset(receivers_, count);
    for (Index j = 0; j < count; ++j) {
      pulls[j] = std::sqrt(squares[members[j]]);
      turns[j] = pulls[j] > 0 ? forces[members[j]] / pulls[j] : 1;
      green_.copy_column(members[j], turns[j], columns, j);
    }
    problem.set(columns, pressure, weight);
    if (guessed) {
      problem.value(sizes, threads);
    } else {
      sizes = step(problem, sizes, pulls, weight, threads);
    }
    const VectorXcd turned = problem.scores().cwiseProduct(sizes);

    Split<double> negated(1, count);
    member_sizes.clear();
    for (Index j = 0; j < count; ++j) {
      negated.set(0, j, -std::conj(turned[j]));
      strengths[members[j]] = turned[j] * turns[j];
      members[member_sizes.size()] = members[j];
      if (sizes[j] > 0) member_sizes.push_back(sizes[j]);
    }
    members.resize(member_sizes.size());
    residual.assign(pressure.begin(), pressure.end());
    add_product(columns, negated, residual.data());

    // Rounding has the last word where the tolerance is too fine for it.
    double value = weight * turned.cwiseAbs2().cwiseSqrt().sum();
    for (const Complex& each : residual) value += std::norm(each) / 2;
    stalls = value < least_value * (1 - kRounding) ? 0 : stalls + 1;
    least_value = std::min(least_value, value);
  }
}

}  // namespace wavelens::nah
