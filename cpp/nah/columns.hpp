// A wide matrix in parts of neighbouring columns, which threads share and keep in their caches.
#pragma once

#include <bit>

#include "support/split.hpp"

namespace wavelens::nah {

// The parts follow from the size alone, so that sums do not depend on the thread count.
template <class Real>
class Columns {
 public:
  Columns(Index rows, Index columns, int threads) {
    constexpr Index kPartEntries = 1 << 15;
    const auto wanted = std::bit_floor<std::size_t>(
        std::clamp<Index>(std::min(rows * columns / kPartEntries, columns / 256), 1, 64));
    width_ = round_up(ceil_div(columns, static_cast<Index>(wanted)), 16);
    parts_.resize(ceil_div(columns, width_));
    parallel_ranges(count(), 1, threads, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        parts_[i].reset(rows, std::min(width_, columns - i * width_));
      }
    });
  }

  Index count() const { return std::ssize(parts_); }
  Index first(Index part) const { return part * width_; }
  Split<Real>& operator[](Index part) { return parts_[part]; }
  const Split<Real>& operator[](Index part) const { return parts_[part]; }

  // Writes a column, times `factor`, to column `to` of `out`.
  void copy_column(Index column, std::complex<Real> factor, Split<Real>& out, Index to) const {
    const Split<Real>& part = parts_[column / width_];
    for (Index i = 0, j = column % width_; i < part.rows(); ++i) {
      out.re(i)[to] = part.re(i)[j] * factor.real() - part.im(i)[j] * factor.imag();
      out.im(i)[to] = part.re(i)[j] * factor.imag() + part.im(i)[j] * factor.real();
    }
  }

  void put(Index row, const Real* re, const Real* im) {
    for (Index i = 0; i < count(); ++i) {
      std::copy_n(re + first(i), parts_[i].columns(), parts_[i].re(row));
      std::copy_n(im + first(i), parts_[i].columns(), parts_[i].im(row));
    }
  }

 private:
  Index width_;
  std::vector<Split<Real>> parts_;
};

}  // namespace wavelens::nah
