#include "nah/faults.hpp"

#include "nah/whitening.hpp"

namespace wavelens::nah {
namespace {

constexpr int kRounds = 5;
constexpr double kTolerance = 0.03;  // a good sensor's share of error from calibration and place
constexpr double kHarmless = 0.2;    // the share of error up to which a reading is better kept
// Squared standard deviations off the prediction, at which a reading stops shaping the sources'
// variances, and at which it counts against its sensor.
constexpr double kDoubtful = 3, kSuspect = 7;

class Examiner {
 public:
  Examiner(const Examination& setup, Index index, const Complex* readings, int threads)
      : setup_(setup),
        geometry_(setup.model.geometry),
        p_(readings),
        threads_(threads),
        M_(geometry_.receivers()),
        N_(geometry_.sources()),
        green_(M_, N_),
        sensors_(M_) {
    Split<double> row(1, N_);
    double energy = 0;
    for (Index m = 0; m < M_; ++m) {
      setup.model.row(index, m, 0, N_, row.re(0), row.im(0));
      Pack sums{};
      for (Index n = 0; n < N_; n += kLanes) {
        const Pack re = load(row.re(0) + n), im = load(row.im(0) + n);
        store_narrowed(green_.re(m) + n, re);
        store_narrowed(green_.im(m) + n, im);
        sums += re * re + im * im;
      }
      energy += sum(sums);
      level_ += std::norm(p_[m]) / static_cast<double>(M_);
    }
    noise_ = 1e-3 * level_;
    unit_ = static_cast<float>(std::sqrt(static_cast<double>(M_) / energy));
    variance_.assign(green_.padded(), static_cast<float>(level_));
    for (auto& axis : places_) axis.resize(green_.padded());
    for (Index n = 0; n < N_; ++n) {
      const Point at = geometry_.source(n), origin = geometry_.source(0);
      places_[0][n] = static_cast<float>((at.x - origin.x) / (4 * setup.width));
      places_[1][n] = static_cast<float>((at.y - origin.y) / (4 * setup.width));
      places_[2][n] = static_cast<float>((at.z - origin.z) / (4 * setup.width));
    }
  }

  void run(double* margins, Complex* predictions) {
    bool sound = predict();
    for (int round = 0; round < kRounds && sound; ++round) {
      name_suspects();
      learn_variances();
      sound = predict();
    }
    for (Index m = 0; m < M_; ++m) {
      const Sensor& s = sensors_[m];
      predictions[m] = p_[m] - s.surplus;
      const bool suspect = sound && s.own > 0 && s.off > kSuspect &&
                           std::norm(s.surplus) > kHarmless * kHarmless * std::norm(predictions[m]);
      margins[m] = suspect ? margin(m) : 0;
    }
  }

 private:
  struct Sensor {
    double own;        // the variance of a noise that it alone has
    Complex pull;      // its entry of C⁻¹p
    double precision;  // its entry on the diagonal of C⁻¹
    Complex surplus;   // what it reads beyond the others' prediction
    double spread;     // the variance of a good sensor's surplus
    double off;        // the surplus in squared standard deviations
  };

  double usual_noise(Index m) const { return noise_ + kTolerance * kTolerance * std::norm(p_[m]); }

  bool predict() {
    std::vector<float> noise(M_);
    Buffer<float> scale(variance_);
    for (float& each : scale) each = unit_ * std::sqrt(each);
    Split<float>&white = posterior_.white, &root = posterior_.root;
    if (white.rows() == 0) white.reset(M_, N_);
    Split<float> readings(1, M_), pull(1, M_);
    for (Index m = 0; m < M_; ++m) {
      noise[m] = static_cast<float>(usual_noise(m) + sensors_[m].own);
      readings.set(0, m, std::conj(p_[m]));
      for (Index n = 0; n < white.padded(); n += kFloatLanes) {
        store(white.re(m) + n, load<FloatPack>(&scale[n]) * load<FloatPack>(green_.re(m) + n));
        store(white.im(m) + n, load<FloatPack>(&scale[n]) * load<FloatPack>(green_.im(m) + n));
      }
    }
    if (!posterior_.compute(noise.data(), threads_)) return false;

    std::vector<Complex> whitened(M_);
    add_product(root, readings, whitened.data());
    add_adjoint_product(root, whitened.data(), pull);
    scores_.reset(1, N_);
    add_adjoint_product(white, whitened.data(), scores_);
    std::vector<float> precision(M_);
    for (Index k = 0; k < M_; ++k) {
      const float *re = root.re(k), *im = root.im(k);
      for (Index m = 0; m < M_; ++m) precision[m] += re[m] * re[m] + im[m] * im[m];
    }
    for (Index m = 0; m < M_; ++m) {
      Sensor& s = sensors_[m];
      s.pull = std::conj(pull(0, m));
      s.precision = precision[m];
      s.surplus = s.pull / s.precision;
      s.spread = std::max(1 / s.precision - s.own, usual_noise(m));
      s.off = std::norm(s.surplus) / s.spread;
    }
    return true;
  }

  // Only the worst new suspect of a neighbourhood, since the others look bad by its fault.
  void name_suspects() {
    const std::vector<Sensor> before = sensors_;
    for (Index m = 0; m < M_; ++m) {
      bool doubtful = before[m].off > kDoubtful;
      const double reach = 1.001 * setup_.reach[m] * setup_.reach[m];
      for (Index k = 0; k < M_ && doubtful && before[m].own == 0; ++k) {
        doubtful = before[k].own > 0 || before[k].off <= before[m].off ||
                   squared_distance(geometry_.receiver(m), geometry_.receiver(k)) > reach;
      }
      sensors_[m].own = doubtful ? std::norm(before[m].surplus) : 0;
    }
  }

  // MacKay's updates, pooled under the bell (1 − r²/16σ²)⁸, which is nearly a Gaussian.
  void learn_variances() {
    Buffer<float> energy(green_.padded());
    for (Index n = 0; n < N_; ++n) energy[n] = variance_[n] * std::norm(scores_(0, n));
    parallel_ranges(green_.padded(), 16 * kFloatLanes, threads_, [&](Index begin, Index end) {
      for (Index n = begin; n < end; n += kFloatLanes) {
        const auto x = load<FloatPack>(&places_[0][n]), y = load<FloatPack>(&places_[1][n]),
                   z = load<FloatPack>(&places_[2][n]);
        FloatPack found{}, share{};
        for (Index k = 0; k < N_; ++k) {
          const FloatPack dx = x - places_[0][k], dy = y - places_[1][k], dz = z - places_[2][k];
          FloatPack bell = 1 - dx * dx - dy * dy - dz * dz;
          bell = bell > 0.4f ? bell * bell : FloatPack{};
          bell *= bell, bell *= bell;
          found += bell * energy[k];
          share += bell * posterior_.share[k];
        }
        const FloatPack least = static_cast<float>(1e-3 * level_) - FloatPack{};
        store(&variance_[n], found > least * share ? found / share : least);
      }
    });
    double pulls = 0, precisions = 0;
    for (const Sensor& s : sensors_) pulls += std::norm(s.pull), precisions += s.precision;
    noise_ = std::max(noise_ * pulls / precisions, 1e-4 * level_);
  }

  // Takes this sensor's own noise back, and asks what the best extra source could explain instead.
  double margin(Index m) const {
    const Sensor& s = sensors_[m];
    std::vector<Complex> column(M_);
    for (Index k = 0; k < M_; ++k) column[k] = posterior_.root(k, m);
    Split<float> overlap(1, N_);
    add_adjoint_product(posterior_.white, column.data(), overlap);
    const double restored = s.own / (s.precision * s.spread);
    double best = 0;
    for (Index n = 0; n < N_; ++n) {
      const Complex o = overlap(0, n);
      const double gain = std::norm(Complex(scores_(0, n)) + restored * o * std::conj(s.pull));
      best = std::max(best, gain / (posterior_.share[n] + restored * std::norm(o)));
    }
    return std::max(s.off - best, 0.0);
  }

  const Examination& setup_;
  const Geometry& geometry_;
  const Complex* p_;
  int threads_;
  Index M_, N_;
  Split<float> green_;
  float unit_;           // gives the rows of G unit mean energy
  Split<float> scores_;  // √variance·GᴴC⁻¹p
  std::vector<Sensor> sensors_;
  double level_ = 0, noise_;
  Buffer<float> variance_, places_[3];
  Whitening posterior_;
};

}  // namespace

void nearest(std::span<const Point> points, std::span<const Point> queries, Index rank,
             Index* indices, double* distances) {
  const Index count = std::ssize(points);
  require(0 <= rank && rank < count, "there are too few points for this rank");
  Buffer<double> x(round_up(count, kLanes), HUGE_VAL), y(x), z(x), squares(x), ranked;
  for (Index i = 0; i < count; ++i) x[i] = points[i].x, y[i] = points[i].y, z[i] = points[i].z;
  for (const Point& query : queries) {
    Pack least = broadcast(HUGE_VAL);
    for (Index i = 0; i < count; i += kLanes) {
      const Pack dx = load(&x[i]) - query.x, dy = load(&y[i]) - query.y, dz = load(&z[i]) - query.z;
      store(&squares[i], dx * dx + dy * dy + dz * dz);
      least = min(least, load(&squares[i]));
    }
    ranked.resize(kLanes);
    store(ranked.data(), least);
    if (rank > 0) ranked = squares;
    std::nth_element(ranked.begin(), ranked.begin() + rank, ranked.end());
    const auto found = std::find(squares.begin(), squares.begin() + count - 1, ranked[rank]);
    *indices++ = found - squares.begin();
    *distances++ = std::sqrt(*found);
  }
}

void examine(const Examination& setup, Index index, const Complex* readings, double* margins,
             Complex* predictions, int threads) {
  Examiner(setup, index, readings, threads).run(margins, predictions);
}

}  // namespace wavelens::nah
