#include "nah/misfit.hpp"

namespace wavelens::nah {

Misfit::Misfit(const Geometry& geometry, double wavenumber, double scale, Index row_length,
               Index gap, int threads)
    : receivers_(geometry.receivers()),
      row_length_(row_length),
      gap_(gap),
      blocks_(ceil_div(slot_of(geometry.sources()), kBlock)),
      threads_(threads),
      matrix_(blocks_ * receivers_ * 2 * kBlock),
      residual_(receivers_) {
  std::vector<Index> places(geometry.sources());
  for (Index source = 0; source < geometry.sources(); ++source) {
    const Index slot = slot_of(source);
    places[source] = slot / kBlock * receivers_ * 2 * kBlock + slot % kBlock;
  }
  parallel_ranges(receivers_, 64, threads, [&](Index begin, Index end) {
    Buffer<double> re(geometry.padded_sources()), im(geometry.padded_sources());
    for (Index m = begin; m < end; ++m) {
      geometry.row(m, wavenumber, re.data(), im.data());
      float* row = &matrix_[m * 2 * kBlock];
      for (Index source = 0; source < geometry.sources(); ++source) {
        row[places[source]] = static_cast<float>(scale * re[source]);
        row[places[source] + kBlock] = static_cast<float>(scale * im[source]);
      }
    }
  });
  // A part is worth a thread only if it takes much longer than waking one.
  constexpr Index kPartEntries = 1 << 17;
  const Index parts = std::clamp<Index>(slots() * receivers_ / kPartEntries, 1, std::min<Index>(blocks_, 32));
  for (Index i = 0; i < parts; ++i) {
    parts_.push_back({blocks_ * i / parts, blocks_ * (i + 1) / parts, Buffer<FloatPack>(2 * receivers_), {}});
  }
}

void Misfit::pull_back(Index block, float* re, float* im) const {
  FloatPack total_re[kBlockPacks] = {}, total_im[kBlockPacks] = {};
  const float* row = &matrix_[block * receivers_ * 2 * kBlock];
  for (Index m = 0; m < receivers_; ++m, row += 2 * kBlock) {
    const float r_re = residual_[m].real(), r_im = residual_[m].imag();
    for (Index i = 0; i < kBlockPacks; ++i) {
      const auto g_re = load<FloatPack>(row + i * kFloatLanes);
      const auto g_im = load<FloatPack>(row + kBlock + i * kFloatLanes);
      total_re[i] = total_re[i] + g_re * r_re + g_im * r_im;
      total_im[i] = total_im[i] + g_re * r_im - g_im * r_re;
    }
  }
  for (Index i = 0; i < kBlockPacks; ++i) {
    store(re + i * kFloatLanes, total_re[i]);
    store(im + i * kFloatLanes, total_im[i]);
  }
}

void Misfit::push_forward(Index block, const float* re, const float* im, FloatPack* radiated) const {
  FloatPack q_re[kBlockPacks], q_im[kBlockPacks];
  for (Index i = 0; i < kBlockPacks; ++i) {
    q_re[i] = load<FloatPack>(re + i * kFloatLanes);
    q_im[i] = load<FloatPack>(im + i * kFloatLanes);
  }
  const float* row = &matrix_[block * receivers_ * 2 * kBlock];
  for (Index m = 0; m < receivers_; ++m, row += 2 * kBlock) {
    FloatPack p_re = radiated[2 * m], p_im = radiated[2 * m + 1];
    for (Index i = 0; i < kBlockPacks; ++i) {
      const auto g_re = load<FloatPack>(row + i * kFloatLanes);
      const auto g_im = load<FloatPack>(row + kBlock + i * kFloatLanes);
      p_re = p_re + g_re * q_re[i] - g_im * q_im[i];
      p_im = p_im + g_re * q_im[i] + g_im * q_re[i];
    }
    radiated[2 * m] = p_re;
    radiated[2 * m + 1] = p_im;
  }
}

Misfit::Sums Misfit::gather(std::vector<Complex>& radiated) const {
  std::fill(radiated.begin(), radiated.end(), Complex{});
  Sums sums;
  for (const Part& part : parts_) {
    for (Index m = 0; m < receivers_; ++m) {
      radiated[m] += Complex(sum(part.radiated[2 * m]), sum(part.radiated[2 * m + 1]));
    }
    sums.change += part.sums.change;
    sums.gradient += part.sums.gradient;
    sums.product += part.sums.product;
  }
  return sums;
}

}  // namespace wavelens::nah
