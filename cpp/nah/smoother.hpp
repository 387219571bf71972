// Solves with KᵀK, where K stacks the differences (Dx, Dy) of an image and a multiple of the image.
#pragma once

#include "support/simd.hpp"

namespace wavelens::nah {

// Images have their shorter side along the lanes, and zeros all around.
template <class Real>
struct Layout {
  static constexpr Index kWidth = kPackBytes / sizeof(Real), kRowsTogether = 4;

  Layout(Index length, Index breadth)
      : rows(length), columns(breadth), pitch(round_up(breadth + 1, kWidth)) {}

  Index rows, columns, pitch;
};

template <class Real>
class Image {
 public:
  explicit Image(const Layout<Real>& layout)
      : lead_(3 * layout.pitch),
        plane_((round_up(layout.rows, layout.kRowsTogether) + 5) * layout.pitch),
        data_(2 * plane_) {}

  // Part 0 is real and part 1 imaginary. Slots run from three rows before the first.
  Real* operator[](Index part) { return data_.data() + part * plane_ + lead_; }
  const Real* operator[](Index part) const { return data_.data() + part * plane_ + lead_; }

 private:
  Index lead_, plane_;
  Buffer<Real> data_;
};

// With zeros outside, the sine transform S makes the differences across an image diagonal. What
// is left along it is banded, with the Cholesky factor L. So (KᵀK)⁻¹ = S·L⁻ᵀ·L⁻¹·S.
template <class Real>
class Smoother {
 public:
  Smoother(const Layout<Real>& layout, int order, double multiple);

  // S, on the groups [begin, end) of kRowsTogether rows.
  void transform(const Image<Real>& in, Image<Real>& out, Index begin, Index end) const;

  // L⁻¹ in place. The result also goes to `re` and `im` without gaps, and a pack beyond.
  void forward(Image<Real>& image, Real* re, Real* im) const;

  // L⁻ᵀ, from values without gaps.
  void backward(const Real* re, const Real* im, Image<Real>& image) const;

 private:
  Layout<Real> layout_;
  Buffer<Real> sines_;
  Buffer<Real> inverse_diagonal_, first_band_, second_band_;
};

}  // namespace wavelens::nah
