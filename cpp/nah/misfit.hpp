// The data term ½‖Gq − p‖² of the iterative solvers.
#pragma once

#include "nah/green.hpp"
#include "support/parallel.hpp"

namespace wavelens::nah {

// G is held in single precision, in blocks of columns, so that it stays in a core's cache. One
// sweep serves both products: while a block is in the nearest cache it gives its part of the
// gradient Gᴴr, the solver updates those sources, and the block adds their part of Gq.
class Misfit {
 public:
  static constexpr Index kBlockPacks = 4;
  static constexpr Index kBlock = kBlockPacks * kFloatLanes;

  // What a solver sums during a sweep: two squared norms, and an inner product of its choice.
  struct Sums {
    Pack change{}, gradient{}, product{};
  };

  // G is multiplied by `scale`. Each run of `row_length` sources is followed by `gap` idle slots.
  Misfit(const Geometry& geometry, double wavenumber, double scale, Index row_length, Index gap,
         int threads);

  Index slots() const { return blocks_ * kBlock; }
  Index slot_of(Index source) const { return source + source / row_length_ * gap_; }

  // For each pack of slots, calls update(slot, Gᴴ·residual there, sums), which returns the new
  // strengths. Writes G times those to `radiated`.
  template <class Update>
  Sums sweep(const std::vector<Complex>& residual, std::vector<Complex>& radiated, Update&& update) {
    for (Index m = 0; m < receivers_; ++m) residual_[m] = std::complex<float>(residual[m]);
    parallel_for(std::ssize(parts_), threads_, [&](Index index) {
      Part& part = parts_[index];
      std::fill(part.radiated.begin(), part.radiated.end(), FloatPack{});
      Sums sums;
      for (Index block = part.begin; block < part.end; ++block) {
        alignas(64) float re[kBlock], im[kBlock];
        pull_back(block, re, im);
        Mask sounding{};
        for (Index i = 0; i < kBlock; i += kLanes) {
          const ComplexPack gradient{load_widened(re + i), load_widened(im + i)};
          const ComplexPack strength = update(block * kBlock + i, gradient, sums);
          store_narrowed(re + i, strength.re);
          store_narrowed(im + i, strength.im);
          sounding |= (strength.re != 0) | (strength.im != 0);
        }
        if (any(sounding)) push_forward(block, re, im, part.radiated.data());
      }
      part.sums = sums;
    });
    return gather(radiated);
  }

 private:
  // A range of blocks with sums of its own. Parts depend on the problem's size alone, so the
  // result does not depend on the thread count.
  struct Part {
    Index begin, end;
    Buffer<FloatPack> radiated;
    Sums sums;
  };

  void pull_back(Index block, float* re, float* im) const;
  void push_forward(Index block, const float* re, const float* im, FloatPack* radiated) const;
  Sums gather(std::vector<Complex>& radiated) const;

  Index receivers_, row_length_, gap_, blocks_;
  int threads_;
  Buffer<float> matrix_;  // (block, receiver, real or imaginary, kBlock)
  std::vector<std::complex<float>> residual_;
  Buffer<Part> parts_;
};

}  // namespace wavelens::nah
