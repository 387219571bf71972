// The free-field Green's function G = jωρ·e^{−jkr}/(4πr), from volume velocity to pressure.
#pragma once

#include <complex>
#include <numbers>
#include <span>

#include "support/split.hpp"
#include "support/trig.hpp"

namespace wavelens::nah {

using Complex = std::complex<double>;

struct Point {
  double x, y, z;
};

struct ComplexPack {
  Pack re, im;
};

inline double squared_distance(const Point& a, const Point& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

inline ComplexPack operator*(const ComplexPack& a, const ComplexPack& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// The paths from a pack of sources to one receiver.
struct Paths {
  Pack dx, dy, dz;  // receiver minus source
  Pack inverse_distance;
  ComplexPack green;

  // The gradient of G at the receiver is this times (dx, dy, dz).
  ComplexPack gradient_factor(double wavenumber) const {
    return green *
           ComplexPack{-inverse_distance * inverse_distance, -wavenumber * inverse_distance};
  }
};

// Receivers, sources and the medium. Sources are padded to whole packs with silent ones.
class Geometry {
 public:
  Geometry(std::span<const Point> receivers, std::span<const Point> sources, double impedance);

  Index receivers() const { return std::ssize(receivers_); }
  Index sources() const { return sources_; }
  Point source(Index i) const { return {x_[i], y_[i], z_[i]}; }
  const Point& receiver(Index i) const { return receivers_[i]; }
  Index padded_sources() const { return std::ssize(x_); }

  Paths paths(Index receiver, Index first_source, double wavenumber) const {
    const Point& at = receivers_[receiver];
    const Pack dx = at.x - load(&x_[first_source]), dy = at.y - load(&y_[first_source]),
               dz = at.z - load(&z_[first_source]);
    const Pack distance = sqrt(dx * dx + dy * dy + dz * dz), inverse = 1 / distance;
    const Pack size = wavenumber * load(&gain_[first_source]) * inverse;
    const Pack phase = wavenumber * distance;
    return {dx, dy, dz, inverse, {size * sin(phase), size * cos(phase)}};
  }

 private:
  std::span<const Point> receivers_;
  Index sources_;
  Buffer<double> x_, y_, z_, gain_;
};

// The matrix that a solver inverts, one row at a time. It is the geometry's own, unless a `table`
// (wavenumbers, receivers, sources) holds another, such as one with a floor or velocity probes.
struct Model {
  const Geometry& geometry;
  std::span<const double> wavenumbers;
  const Complex* table;

  // One row at the wavenumber with this index, from the source `first` on: `count` real parts and
  // as many imaginary parts, padded with zeros to whole packs. `first` must begin a pack.
  void row(Index index, Index receiver, Index first, Index count, double* re, double* im) const;

  // As many columns as `block` has, from the source `first` on.
  void fill(Index index, Index first, Split<double>& block, int threads) const;
};

// G as (wavenumbers, receivers, sources). With `normals`, one for each receiver, ∂G/∂n instead.
void green_matrix(const Geometry& geometry, std::span<const double> wavenumbers,
                  const Point* normals, Complex* out, int threads);

// G·q without storing G, for strengths (wavenumbers, sources). `out` is (wavenumbers, receivers),
// or with `gradient` (wavenumbers, receivers, 4): the pressure and its derivatives in x, y and z.
void radiate(const Geometry& geometry, std::span<const double> wavenumbers,
             const Complex* strengths, bool gradient, Complex* out, int threads);

}  // namespace wavelens::nah
