// What the iterative solvers share, and the two published ones. Each minimises ½‖Gq − p‖² + R(q).
#pragma once

#include "nah/green.hpp"
#include "support/interruption.hpp"

namespace wavelens::nah {

// For the published solvers, which work on G scaled to a largest singular value of 1.
struct Problem {
  const Model& model;
  Index index;   // of the wavenumber
  double scale;  // 1 over the largest singular value
  std::span<const Complex> pressure;
};

struct Report {
  Index iterations = 0;
  double residual = HUGE_VAL;
};

// A solver stops when its residual, which its header defines, is at most `tolerance`.
struct Stopping {
  double tolerance;
  Index max_iterations;
  Interruption& interruption;

  bool reached(const Report& report) const {
    return report.iterations >= max_iterations || !(report.residual > tolerance) ||
           interruption.asked();
  }
};

// R(q) = sparsity·‖q‖₁, by FISTA with adaptive restarts.
//
// The residual is ‖q⁺ − y‖/‖∇f(y)‖ for the unit step from y to q⁺: the part of the misfit's
// gradient that the penalty does not balance.
Report fista(const Problem& problem, double sparsity, const Stopping& stopping, Complex* strengths,
             int threads);

// R(q) = variation·Σ‖(Dx q, Dy q)‖₂ + sparsity·‖q‖₁, for sources in rows of `row_length` with zeros
// all around. D is the first difference for order 1 and the second for order 2.
struct Variation {
  Index row_length;
  int order;
  double variation;
  double sparsity;
};

// The residual is the larger of ‖q⁺ − q‖/(τ‖∇f(q)‖) and ‖w⁺ − w‖/(σ‖q‖), for the dual variable w
// and the steps τ and σ.
Report condat_vu(const Problem& problem, const Variation& penalty, const Stopping& stopping,
                 Complex* strengths, int threads);

// A complex array as separate real and imaginary parts, with `margin` zeros before and after.
class SplitArray {
 public:
  explicit SplitArray(Index size, Index margin = 0)
      : margin_(round_up(margin, kLanes)), re_(size + 2 * margin_), im_(size + 2 * margin_) {}

  ComplexPack pack(Index i) const { return {load(&re_[margin_ + i]), load(&im_[margin_ + i])}; }
  Complex operator[](Index i) const { return {re_[margin_ + i], im_[margin_ + i]}; }
  void set(Index i, const ComplexPack& value) {
    store(&re_[margin_ + i], value.re);
    store(&im_[margin_ + i], value.im);
  }

 private:
  Index margin_;
  Buffer<double> re_, im_;
};

inline ComplexPack operator+(const ComplexPack& a, const ComplexPack& b) {
  return {a.re + b.re, a.im + b.im};
}
inline ComplexPack operator-(const ComplexPack& a, const ComplexPack& b) {
  return {a.re - b.re, a.im - b.im};
}
template <class Real>
inline ComplexPack operator*(Real factor, const ComplexPack& a) {
  return {factor * a.re, factor * a.im};
}
inline Pack dot(const ComplexPack& a, const ComplexPack& b) { return a.re * b.re + a.im * b.im; }
inline Pack norm(const ComplexPack& a) { return dot(a, a); }

// Shortens each value by `amount`, down to zero.
inline ComplexPack shrink(const ComplexPack& value, double amount) {
  const Pack square = norm(value);
  const Mask survives = square > amount * amount;
  if (!any(survives)) return {Pack{}, Pack{}};
  return keep_if(survives, 1 - amount / sqrt(square)) * value;
}

// √(part/whole), and 0 where nothing is left to reduce.
inline double relative(Pack part, Pack whole) {
  return sum(part) == 0 ? 0 : std::sqrt(sum(part) / sum(whole));
}

}  // namespace wavelens::nah
