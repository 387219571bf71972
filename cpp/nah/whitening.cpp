#include "nah/whitening.hpp"

namespace wavelens::nah {

bool Whitening::compute(const float* noise, int threads) {
  const Index receivers = white.rows();
  upper_.reset(receivers, receivers);
  add_outer_product(white, upper_, threads);
  for (Index m = 0; m < receivers; ++m) upper_.re(m)[m] += noise[m];
  if (!factorise(upper_)) return false;
  invert(upper_, root, threads);
  substitute(upper_, white, threads);
  share.assign(white.padded(), 0);
  for (Index m = 0; m < receivers; ++m) {
    for (Index n = 0; n < white.padded(); n += kFloatLanes) {
      const auto re = load<FloatPack>(white.re(m) + n), im = load<FloatPack>(white.im(m) + n);
      store(&share[n], load<FloatPack>(&share[n]) + re * re + im * im);
    }
  }
  return true;
}

void whiten(const ComplexFloat* green, Index receivers, Index sources, const float* variance,
            float noise, Whitening& work, ComplexFloat* root, float* sensitivity, int threads) {
  if (work.white.rows() != receivers || work.white.columns() != sources) {
    work.white.reset(receivers, sources);
  }
  std::vector<float> scale(sources);
  for (Index n = 0; n < sources; ++n) scale[n] = std::sqrt(variance[n]);
  parallel_ranges(receivers, 16, threads, [&](Index begin, Index end) {
    for (Index m = begin; m < end; ++m) {
      const float* row = reinterpret_cast<const float*>(green + m * sources);
      float *re = work.white.re(m), *im = work.white.im(m);
      for (Index n = 0; n < sources; ++n) {
        re[n] = scale[n] * row[2 * n];
        im[n] = scale[n] * row[2 * n + 1];
      }
    }
  });
  if (!work.compute(std::vector<float>(receivers, noise).data(), threads)) {
    std::fill_n(root, receivers * receivers, NAN);
    std::fill_n(sensitivity, sources, NAN);
    return;
  }
  for (Index i = 0; i < receivers; ++i) {
    for (Index j = 0; j < receivers; ++j) root[i * receivers + j] = work.root(i, j);
  }
  for (Index n = 0; n < sources; ++n) sensitivity[n] = work.share[n] / variance[n];
}

}  // namespace wavelens::nah
