// Small symmetric matrices, one in each lane of a pack.
#pragma once

#include "pde/gram.hpp"

namespace wavelens::pde {

using PackVector = std::array<Pack, kMaxTerms>;
using MaskVector = std::array<Mask, kMaxTerms>;

class SymmetricPacks {
 public:
  explicit SymmetricPacks(Index size) : size_(size), entries_(pair_count(size)) {}

  Index size() const { return size_; }
  Pack& operator()(Index i, Index j) { return entries_[pair_index(i, j)]; }
  Pack operator()(Index i, Index j) const { return entries_[pair_index(i, j)]; }
  // Entries (i, 0) to (i, i).
  Pack* row(Index i) { return &entries_[pair_count(i)]; }
  const Pack* row(Index i) const { return &entries_[pair_count(i)]; }

  Pack row_times(Index i, const PackVector& x) const {
    Pack before{}, after{};
    for (Index j = 0; j <= i; ++j) before += row(i)[j] * x[j];
    for (Index j = i + 1; j < size_; ++j) after += row(j)[i] * x[j];
    return before + after;
  }

 private:
  Index size_;
  Buffer<Pack> entries_;
};

// L·D·Lᵀ of the rows and columns that each lane selects, for matrices with a diagonal near 1.
class SubsetSolver {
 public:
  explicit SubsetSolver(Index size) : factor_(size) {}

  // Returns the smallest pivot. Pivots lost in rounding are raised, so that a singular system
  // gives a long but finite step along its null space.
  Pack factorize(const SymmetricPacks& matrix, const MaskVector& selected) {
    Pack smallest = broadcast(1);
    PackVector scaled;
    for (Index i = 0; i < factor_.size(); ++i) {
      Pack* row = factor_.row(i);
      Pack pivot = matrix.row(i)[i];
      for (Index j = 0; j < i; ++j) {
        Pack entry = matrix.row(i)[j];
        for (Index k = 0; k < j; ++k) entry -= scaled[k] * factor_.row(j)[k];
        scaled[j] = entry;
        row[j] = entry * factor_.row(j)[j];
        pivot -= entry * row[j];
      }
      smallest = selected[i] ? min(smallest, pivot) : smallest;
      // The diagonal holds 1/D; zero takes a row out of the system.
      row[i] = keep_if(selected[i], 1 / max(pivot, broadcast(4e-16)));
    }
    return smallest;
  }

  void solve_in_place(PackVector& x) const {
    const Index size = factor_.size();
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < i; ++j) x[i] -= factor_.row(i)[j] * x[j];
    }
    for (Index i = size - 1; i >= 0; --i) {
      Pack value = x[i] * factor_.row(i)[i];
      for (Index j = size - 1; j > i; --j) value -= factor_.row(j)[i] * x[j];
      x[i] = value;
    }
  }

 private:
  SymmetricPacks factor_;
};

}  // namespace wavelens::pde
