#include "nah/admm.hpp"

#include <deque>

#include "support/crew.hpp"

namespace wavelens::nah {
namespace {

constexpr double kRelaxation = 1.8;
// The threshold λ/ρ is the rms of Kq over this, by order, without and with the term ‖q‖₁. The
// iterations needed barely change within a factor of 1.5 of these.
constexpr double kStiffness[2][2] = {{0.25, 0.8}, {0.45, 1.6}};
constexpr double kMultiple = 0.8;
constexpr Index kFirstCheck = 4;
constexpr double kCheckRatio = 1.145;  // three checks span a third of the iterations
constexpr Index kLastTuning = 1000;    // ADMM converges only once ρ stays fixed

template <class Real>
Layout<Real> layout_for(Index sources, Index row_length) {
  require(row_length > 0 && sources % row_length == 0, "the sources must fill whole rows");
  return {std::max(sources / row_length, row_length), std::min(sources / row_length, row_length)};
}

double largest_in_first_row(const Model& model, Index index) {
  Split<double> row(1, model.geometry.sources());
  model.row(index, 0, 0, row.columns(), row.re(0), row.im(0));
  double largest = 0;
  for (Index n = 0; n < row.columns(); ++n) largest = std::max(largest, std::norm(row(0, n)));
  return largest > 0 ? std::sqrt(largest) : 1;
}

}  // namespace

bool single_precision_suffices(const Model& model, Index index, Index row_length, int order,
                               double least_weight, double tolerance) {
  constexpr double kFaintWeight = 1e-4;  // for ‖p‖ = 1, about that for an SNR of 80 dB
  const Index breadth = layout_for<float>(model.geometry.sources(), row_length).columns;
  return 2e-7 * std::max(std::pow(breadth, order), 1e3) < tolerance &&
         least_weight > kFaintWeight * largest_in_first_row(model, index);
}

template <class Real>
Admm<Real>::Admm(const Model& model, Index index, Index row_length, int order, bool sparse,
                 int threads)
    : receivers_(model.geometry.receivers()),
      order_(order),
      multiple_(sparse ? kMultiple : 0),
      layout_(layout_for<Real>(model.geometry.sources(), row_length)),
      smoother_(layout_, order, multiple_),
      scale_(1 / largest_in_first_row(model, index)),
      green_(receivers_, model.geometry.sources(), threads),
      outer_(receivers_, receivers_) {
  require(order == 1 || order == 2, "the order must be 1 or 2");
  const Index sources = model.geometry.sources();
  const bool upright = row_length == layout_.columns;
  for (Index i = 0; i < sources / row_length; ++i) {
    for (Index j = 0; j < row_length; ++j) {
      slots_.push_back(upright ? i * layout_.pitch + j : j * layout_.pitch + i);
    }
  }
  parallel_ranges(receivers_, 8, threads, [&](Index begin, Index end) {
    Split<double> row(1, sources);
    Split<Real> packed(1, sources + layout_.kWidth);
    Image<Real> image(layout_), modes(layout_);
    for (Index m = begin; m < end; ++m) {
      model.row(index, m, 0, sources, row.re(0), row.im(0));
      for (Index part = 0; part < 2; ++part) {
        const double* from = part ? row.im(0) : row.re(0);
        for (Index n = 0; n < sources; n += row_length) {
          Real* to = image[part] + slots_[n];
          const Index step = upright ? 1 : layout_.pitch;
          for (Index j = 0; j < row_length; ++j)
            to[j * step] = static_cast<Real>(scale_ * from[n + j]);
        }
      }
      smoother_.transform(image, modes, 0, ceil_div(layout_.rows, layout_.kRowsTogether));
      smoother_.forward(modes, packed.re(0), packed.im(0));
      green_.put(m, packed.re(0), packed.im(0));
    }
  });
  // Smooth images make ĜĜᴴ span more orders of magnitude than single precision has.
  Split<double> wide;
  for (Index i = 0; i < green_.count(); ++i) {
    wide.copy(green_[i]);
    add_outer_product(wide, outer_, threads);
  }
}

// One solve. Its images hold the conjugate of q, which is how `Split` multiplies.
template <class Real>
class Admm<Real>::Run {
 public:
  Run(const Admm& admm, std::span<const Complex> pressure, double weight, int threads)
      : admm_(admm),
        layout_(admm.layout_),
        pressure_(pressure),
        weight_(weight * admm.scale_),
        threads_(threads),
        groups_(ceil_div(layout_.rows, layout_.kRowsTogether)),
        q_(layout_),
        right_(layout_),
        modes_(layout_),
        state_(admm.multiple_ > 0 ? 3 : 2, q_),
        target_(state_),
        inside_((layout_.rows + 1) * layout_.pitch),
        packed_(1, std::ssize(admm.slots_) + layout_.kWidth),
        dual_(admm.receivers_) {
    for (const Index slot : admm.slots_) inside_[layout_.pitch + slot] = 1;
    for (Index i = 0; i < admm.green_.count(); ++i) {
      const Split<Real> row(1, admm.green_[i].columns());
      parts_.push_back({row, row, dual_});
    }
    for (Index m = 0; m < admm.receivers_; ++m) trace_ += admm.outer_.re(m)[m];
    double energy = 0;
    for (const Complex& p : pressure) energy += std::norm(p);
    // No image that matters is much smaller than this.
    faint_ = 1e-3 * std::sqrt(energy / static_cast<double>(admm.receivers_ * admm.slots_.size()));
    set_penalty(30 * faint_ / std::sqrt(static_cast<double>(admm.slots_.size())));
  }

  Report solve(const Stopping& stopping, Complex* strengths) {
    Report report;
    std::deque<Image<Real>> earlier;
    Index next_check = kFirstCheck, next_tuning = 1;
    const int useful = static_cast<int>(std::min<Index>(threads_, std::ssize(parts_)));
    threads_ = 1;  // the others are the crew's from here on
    Crew::run(useful, [&](Crew& crew) {
      while (!stopping.reached(report)) {
        crew.begin_round();
        step_in_q(crew);
        if (++report.iterations == next_tuning && next_tuning < kLastTuning) {
          set_penalty(size_of_differences());
          next_tuning *= 3;
        }
        by_rows(crew, [&](Index begin, Index end) { step_in_z(begin, end); });
        rescale_ = 1;
        if (report.iterations < next_check) continue;
        next_check = static_cast<Index>(kCheckRatio * static_cast<double>(next_check)) + 1;
        earlier.push_back(q_);
        if (earlier.size() < 4) continue;
        report.residual = distance(earlier.front());
        earlier.pop_front();
      }
    });
    // With the term ‖q‖₁, its part of z is the same image with true zeros.
    for (const Index slot : admm_.slots_) {
      Complex value{q_[0][slot], -q_[1][slot]};
      if (state_.size() == 3 && state_[2][0][slot] == -target_[2][0][slot] &&
          state_[2][1][slot] == -target_[2][1][slot]) {
        value = 0;
      }
      *strengths++ = admm_.scale_ * value;
    }
    return report;
  }

 private:
  using Vector = PackOf<Real>;
  static constexpr Index kWidth = Layout<Real>::kWidth;
  static constexpr Index kWorthSharing = 1 << 17;  // products in one sine transform

  struct Part {
    Split<Real> s, correction;  // s is L⁻¹SKᵀ(z − u) plus the correction Ĝᴴy
    std::vector<Complex> radiated;
  };

  static Vector at(const Real* from) { return load<Vector>(from); }
  Vector inside(Index slot) const { return at(&inside_[layout_.pitch + slot]); }

  Vector difference(const Real* q, Index slot, Index step) const {
    if (admm_.order_ == 1) return at(q + slot + step) - at(q + slot);
    return inside(slot) * (at(q + slot + step) + at(q + slot - step) - 2 * at(q + slot));
  }

  Vector adjoint(const Real* w, Index slot, Index step) const {
    if (admm_.order_ == 1) return at(w + slot - step) - at(w + slot);
    return at(w + slot + step) + at(w + slot - step) - 2 * at(w + slot);
  }

  template <class Body>
  void by_rows(Crew& crew, Body&& body) {
    if (layout_.rows * layout_.columns * layout_.columns < kWorthSharing) return body(0, groups_);
    crew.share(groups_, std::cref(body));
  }

  Index first_slot(Index group) const {
    return std::min(group * layout_.kRowsTogether, layout_.rows) * layout_.pitch;
  }

  // ρ for differences of this rms size.
  void set_penalty(double size) {
    const double stiffness = kStiffness[admm_.order_ - 1][admm_.multiple_ > 0];
    const double least = (sizeof(Real) == 4 ? 1e-11 : 1e-14) * trace_;
    const double rho = std::max(stiffness * weight_ / std::max(size, 1e-3 * faint_), least);
    if (rho_ > 0.8 * rho && rho > 0.8 * rho_) return;
    if (rho_ > 0) rescale_ = static_cast<Real>(rho_ / rho);
    rho_ = rho;
    upper_ = admm_.outer_;
    for (Index m = 0; m < upper_.rows(); ++m) upper_.re(m)[m] += rho_;
    require(factorise(upper_), "the Green's matrix is not finite");
    invert(upper_, root_, threads_);
  }

  void step_in_q(Crew& crew) {
    by_rows(crew, [&](Index begin, Index end) {
      for (Index part = 0; part < 2; ++part) {
        for (Index slot = first_slot(begin); slot < first_slot(end); slot += kWidth) {
          Vector total =
              adjoint(target_[0][part], slot, 1) + adjoint(target_[1][part], slot, layout_.pitch);
          if (target_.size() == 3) total += Real(kMultiple) * at(target_[2][part] + slot);
          store(right_[part] + slot, total);
        }
      }
      admm_.smoother_.transform(right_, modes_, begin, end);
    });
    admm_.smoother_.forward(modes_, packed_.re(0), packed_.im(0));

    // The last step's correction is kept and refined, which also mends its rounding errors.
    const auto radiate = [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        Part& part = parts_[i];
        add_correction(i, part.s.re(0), part.s.im(0));
        std::fill(part.radiated.begin(), part.radiated.end(), 0);
        add_product(admm_.green_[i], part.s, part.radiated.data());
      }
    };
    crew.share(std::ssize(parts_), std::cref(radiate));
    solve_for_change();
    const auto correct = [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        add_adjoint_product(admm_.green_[i], change_.data(), parts_[i].correction);
        add_correction(i, packed_.re(0) + admm_.green_.first(i),
                       packed_.im(0) + admm_.green_.first(i));
      }
    };
    crew.share(std::ssize(parts_), std::cref(correct));

    admm_.smoother_.backward(packed_.re(0), packed_.im(0), modes_);
    by_rows(crew,
            [&](Index begin, Index end) { admm_.smoother_.transform(modes_, q_, begin, end); });
  }

  void add_correction(Index part, Real* re, Real* im) const {
    const Split<Real>& correction = parts_[part].correction;
    for (Index j = 0, first = admm_.green_.first(part); j < correction.padded(); j += kWidth) {
      store(re + j, at(packed_.re(0) + first + j) + at(correction.re(0) + j));
      store(im + j, at(packed_.im(0) + first + j) + at(correction.im(0) + j));
    }
  }

  // (ĜĜᴴ + ρ)⁻¹(p − Ĝs − ρy), which is added to y.
  void solve_for_change() {
    const Index receivers = admm_.receivers_;
    row_.reset(1, receivers);
    for (Index m = 0; m < receivers; ++m) {
      Complex left = pressure_[m] - rho_ * dual_[m];
      for (const Part& part : parts_) left -= part.radiated[m];
      row_.set(0, m, std::conj(left));
    }
    change_.assign(receivers, 0);
    add_product(root_, row_, change_.data());
    row_.reset(1, receivers);
    add_adjoint_product(root_, change_.data(), row_);
    for (Index m = 0; m < receivers; ++m) dual_[m] += change_[m] = std::conj(row_(0, m));
  }

  // The state is z + u and the target z − u, for the scaled dual variable u.
  template <Index channels>
  void shrink(Index first, Index slot, const Vector (&values)[2 * channels], Real threshold) {
    Vector next[2 * channels], square{};
    for (Index i = 0; i < 2 * channels; ++i) {
      const Vector state = at(state_[first + i / 2][i % 2] + slot);
      const Vector z = Real(0.5) * (state + at(target_[first + i / 2][i % 2] + slot));
      next[i] = z + Real(kRelaxation) * (values[i] - z) + rescale_ * (state - z);
      square += next[i] * next[i];
    }
    const Vector kept =
        square > threshold * threshold ? 1 - 2 * threshold / sqrt(square) : Vector{} - 1;
    for (Index i = 0; i < 2 * channels; ++i) {
      store(state_[first + i / 2][i % 2] + slot, next[i]);
      store(target_[first + i / 2][i % 2] + slot, kept * next[i]);
    }
  }

  // First differences also step from the zeros before the image into it.
  void step_in_z(Index begin, Index end) {
    const Index pitch = layout_.pitch;
    const auto variation = static_cast<Real>(weight_ / rho_);
    const auto sparsity = static_cast<Real>(weight_ / rho_ / kMultiple);
    for (Index slot = begin == 0 && end > 0 ? -pitch : first_slot(begin); slot < first_slot(end);
         slot += kWidth) {
      shrink<2>(0, slot,
                {difference(q_[0], slot, 1), difference(q_[1], slot, 1),
                 difference(q_[0], slot, pitch), difference(q_[1], slot, pitch)},
                variation);
      if (state_.size() < 3) continue;
      shrink<1>(2, slot, {Real(kMultiple) * at(q_[0] + slot), Real(kMultiple) * at(q_[1] + slot)},
                sparsity);
    }
  }

  double size_of_differences() const {
    Vector total{};
    for (Index part = 0; part < 2; ++part) {
      for (Index slot = -layout_.pitch; slot < first_slot(groups_); slot += kWidth) {
        const Vector x = difference(q_[part], slot, 1),
                     y = difference(q_[part], slot, layout_.pitch);
        const Vector own = static_cast<Real>(admm_.multiple_) * at(q_[part] + slot);
        total += x * x + y * y + own * own;
      }
    }
    return std::sqrt(sum(total) / static_cast<double>(admm_.slots_.size()));
  }

  double distance(const Image<Real>& earlier) const {
    Vector moved{}, size{};
    for (Index part = 0; part < 2; ++part) {
      for (Index slot = 0; slot < first_slot(groups_); slot += kWidth) {
        const Vector now = at(q_[part] + slot), change = now - at(earlier[part] + slot);
        moved += change * change, size += now * now;
      }
    }
    return sum(moved) == 0 ? 0
                           : std::sqrt(sum(moved) / std::max<double>(sum(size), faint_ * faint_));
  }

  const Admm& admm_;
  const Layout<Real>& layout_;
  std::span<const Complex> pressure_;
  double weight_;
  int threads_;
  Index groups_;
  Image<Real> q_, right_, modes_;
  std::vector<Image<Real>> state_, target_;
  Buffer<Real> inside_;  // 1 at the sources, from one row before the first
  Split<Real> packed_;
  std::vector<Complex> dual_, change_;
  std::vector<Part> parts_;
  Split<double> upper_, root_, row_;
  double trace_ = 0, faint_, rho_ = 0;
  Real rescale_ = 1;  // of u, in the step in which ρ changes
};

template <class Real>
Report Admm<Real>::solve(std::span<const Complex> pressure, double weight, const Stopping& stopping,
                         Complex* strengths, int threads) const {
  if (std::all_of(pressure.begin(), pressure.end(), [](Complex p) { return p == 0.0; })) {
    std::fill_n(strengths, slots_.size(), 0);
    return {0, 0};
  }
  return Run(*this, pressure, weight, threads).solve(stopping, strengths);
}

template class Admm<float>;
template class Admm<double>;

}  // namespace wavelens::nah
