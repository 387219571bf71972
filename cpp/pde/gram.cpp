#include "pde/gram.hpp"

#include "pde/paper_stencil.hpp"
#include "support/parallel.hpp"

namespace wavelens::pde {
namespace {

constexpr Index kBatch = 16;              // rows whose columns wait in the first-level cache
constexpr Index kStrip = 128;             // pixels that are read from the movie together
constexpr Index kBlockSamples = 1 << 19;  // the size that a block of planes aims for

// Rows of planes: plane k of row r begins at data[r·row_step + k·pitch].
struct Planes {
  const double* data;
  Index row_step;
  Index pitch;
};

Index reach_of(const Filter& filter, Index planes) {
  Index reach = 0;
  for (const Tap& tap : filter) {
    require(tap.plane >= 0 && tap.plane < planes, "a tap reads a plane that does not exist");
    reach = std::max(reach, std::abs(tap.shift));
  }
  return reach;
}

class GramBuilder {
 public:
  GramBuilder(const Movie& movie, const Dictionary& dictionary, double* gram, int threads)
      : movie_(movie),
        dictionary_(dictionary),
        gram_(gram),
        threads_(threads),
        pitch_(plane_pitch(movie.pixels())),
        raw_(dictionary.time_filters.empty()),
        planes_(raw_ ? dictionary.span : std::ssize(dictionary.time_filters)) {
    require(dictionary.span >= 1 && dictionary.stride >= 1, "span and stride must be positive");
    require(std::ssize(dictionary.columns) <= kMaxTerms, "too many terms");
    require(!dictionary.paper_axes || (dictionary.paper_axes <= 3 && raw_ && dictionary.span == 3 &&
                                       dictionary.stride == 1),
            "the paper's stencils take three raw frames at every step");
    require(!raw_ || dictionary.stages.empty(), "stages need time filters");
    for (const TimeFilter& filter : dictionary.time_filters) {
      require(std::ssize(filter.taps) == dictionary.span, "a time filter must have `span` taps");
    }
    for (const auto& stage : dictionary.stages) {
      Index reach = 0;
      for (const Filter& filter : stage) reach = std::max(reach, reach_of(filter, planes_));
      stage_reach_.push_back(reach);
      planes_ += std::ssize(stage);
    }
    for (const Column& column : dictionary.columns) {
      require(raw_ || !column.times_centre, "only raw frames have a centre");
      column_reach_ = std::max(column_reach_, reach_of(column.filter, planes_));
    }
  }

  void run() {
    parallel_ranges(pair_count(dictionary_.terms()), 1, pitch_ < 1 << 10 ? 1 : threads_,
                    [&](Index begin, Index end) {
                      std::fill(gram_ + begin * pitch_, gram_ + end * pitch_, 0.0);
                    });
    if (movie_.frames() < dictionary_.span || movie_.pixels() == 0) return;
    const Index rows = (movie_.frames() - dictionary_.span) / dictionary_.stride + 1;
    // Blocks begin at the same rows for every memory order and thread count, so the sums agree.
    const Index row_size = movie_.pixels() * (raw_ ? 1 : planes_) + 64 * dictionary_.stride;
    const Index fitting = kBlockSamples / row_size;
    const Index block = raw_ ? round_up(fitting / 2 + 1, 2 * kBatch) : std::max<Index>(fitting, 4);
    for (Index first = 0; first < rows; first += block) {
      const Index count = std::min(block, rows - first);
      const Planes planes = raw_ ? raw_planes(first, count) : filtered_planes(first, count);
      dictionary_.paper_axes ? add_paper(planes, count) : add_rows(planes, count);
    }
  }

 private:
  Index frames_of(Index rows) const { return (rows - 1) * dictionary_.stride + dictionary_.span; }

  double* scratch(Index planes) {
    if (std::ssize(scratch_) < planes * pitch_) scratch_.resize(planes * pitch_);
    return scratch_.data();
  }

  // Calls body(begin, end) on the pixels that are at least `reach` from both ends of a plane.
  template <class Body>
  void for_pixels(Index reach, Index rows, Body&& body) const {
    const Index count = movie_.pixels() - 2 * reach;
    if (count <= 0) return;
    parallel_ranges(count, kGroup, count * rows < 1 << 13 ? 1 : threads_,
                    [&](Index begin, Index end) { body(reach + begin, reach + end); });
  }

  Planes raw_planes(Index first_row, Index rows) {
    const Index first = first_row * dictionary_.stride, frames = frames_of(rows);
    const Index pixels = movie_.pixels();
    // A partial group reads past its frame, which is safe only while the movie goes on.
    if (movie_.dense() && (movie_.frames() - first - frames) * pixels >= kGroup) {
      return {movie_.dense() + first * pixels, dictionary_.stride * pixels, pixels};
    }
    double* planes = scratch(frames);
    for_pixels(0, frames, [&](Index begin, Index end) {
      for (Index pixel = begin; pixel < end; pixel += kStrip) {
        movie_.read(first, frames, pixel, std::min(kStrip, end - pixel), planes + pixel, pitch_);
      }
    });
    return {planes, dictionary_.stride * pitch_, pitch_};
  }

  Planes filtered_planes(Index first_row, Index rows) {
    double* planes = scratch(rows * planes_);
    for_pixels(0, frames_of(rows),
               [&](Index begin, Index end) { filter_time(first_row, rows, begin, end, planes); });
    Index output = std::ssize(dictionary_.time_filters);
    for (std::size_t s = 0; s < dictionary_.stages.size(); ++s) {
      const auto& stage = dictionary_.stages[s];
      for_pixels(stage_reach_[s], rows * std::ssize(stage), [&](Index begin, Index end) {
        for (Index k = 0; k < std::ssize(stage); ++k) {
          const PlacedFilter filter(stage[k], pitch_);
          for (double* row = planes; row < planes + rows * planes_ * pitch_;
               row += planes_ * pitch_) {
            double* to = row + (output + k) * pitch_;
            for (Index pixel = begin; pixel < end; pixel += kGroup) {
              store_group(to + pixel, filter(row + pixel));
            }
          }
        }
      });
      output += std::ssize(stage);
    }
    return {planes, planes_ * pitch_, pitch_};
  }

  void filter_time(Index first_row, Index rows, Index begin, Index end, double* planes) const {
    const Index frames = frames_of(rows);
    Buffer<double> samples(frames * kStrip), mapped(frames * kStrip);
    std::vector<PlacedFilter> filters;
    for (const TimeFilter& time_filter : dictionary_.time_filters) {
      Filter filter;
      for (Index t = 0; t < dictionary_.span; ++t) {
        if (time_filter.taps[t] != 0) filter.push_back({t, 0, time_filter.taps[t]});
      }
      filters.emplace_back(filter, kStrip);
    }
    for (Index pixel = begin; pixel < end; pixel += kStrip) {
      const Index count = std::min(kStrip, end - pixel);
      movie_.read(first_row * dictionary_.stride, frames, pixel, count, samples.data(), kStrip);
      Pointwise held = Pointwise::identity;
      for (Index k = 0; k < std::ssize(filters); ++k) {
        const Pointwise function = dictionary_.time_filters[k].function;
        if (function != Pointwise::identity && function != held) {
          apply_to_rows(function, samples.data(), frames, kStrip, kStrip, mapped.data());
          held = function;
        }
        const double* source = function == Pointwise::identity ? samples.data() : mapped.data();
        for (Index row = 0; row < rows; ++row) {
          double* to = planes + (row * planes_ + k) * pitch_ + pixel;
          for (Index i = 0; i < count; i += kGroup) {
            store_group(to + i, filters[k](source + row * dictionary_.stride * kStrip + i));
          }
        }
      }
    }
  }

  void add_paper(const Planes& planes, Index rows) const {
    const Index axes = dictionary_.paper_axes;
    const Index shifts[] = {1, movie_.shape[3], movie_.shape[3] * movie_.shape[2]};
    const auto add = axes == 1   ? add_paper_rows<1>
                     : axes == 2 ? add_paper_rows<2>
                                 : add_paper_rows<3>;
    for_pixels(shifts[axes - 1], rows, [&](Index begin, Index end) {
      for (Index pixel = begin; pixel < end; pixel += kLanes) {
        add(planes.data + pixel, planes.pitch, shifts, rows, gram_ + pixel, pitch_);
      }
    });
  }

  void add_rows(const Planes& planes, Index rows) const {
    const Index terms = std::ssize(dictionary_.columns), width = round_up(terms, kTile);
    std::vector<PlacedFilter> filters;
    for (const Column& column : dictionary_.columns)
      filters.emplace_back(column.filter, planes.pitch);
    const Index centre = dictionary_.span / 2 * planes.pitch;

    for_pixels(column_reach_, rows, [&](Index begin, Index end) {
      Buffer<Pack> waiting(kGroupPacks * kBatch * width);
      for (Index pixel = begin; pixel < end; pixel += kGroup) {
        for (Index first = 0; first < rows; first += kBatch) {
          const Index batch = std::min(kBatch, rows - first);
          for (Index row = 0; row < batch; ++row) {
            const double* at = planes.data + (first + row) * planes.row_step + pixel;
            if (raw_) {
              const double* ahead = at + (planes_ - 1) * planes.pitch + column_reach_ + kGroup;
              for (Index i = 0; i < kGroup; i += 8) __builtin_prefetch(ahead + i, 0, 2);
            }
            for (Index term = 0; term < terms; ++term) {
              const Column& column = dictionary_.columns[term];
              const Group values = filters[term](at);
              Pack* to = &waiting[row * width + term];
              if (column.times_centre) {
                for (Index i = 0; i < kGroupPacks; ++i) {
                  to[i * kBatch * width] = values[i] * load(at + centre + i * kLanes);
                }
              } else {
                const Pointwise function = column.function;
#pragma GCC unroll 4
                for (Index i = 0; i < kGroupPacks; ++i) {
                  to[i * kBatch * width] = apply(function, values[i]);
                }
              }
            }
          }
          for (Index i = 0; i < kGroupPacks; ++i) {
            add_products(&waiting[i * kBatch * width], batch, terms, gram_ + pixel + i * kLanes,
                         pitch_);
          }
        }
      }
    });
  }

  const Movie& movie_;
  const Dictionary& dictionary_;
  double* gram_;
  int threads_;
  Index pitch_;
  bool raw_;
  Index planes_;
  std::vector<Index> stage_reach_;
  Index column_reach_ = 0;
  Buffer<double> scratch_;
};

}  // namespace

Index Dictionary::terms() const {
  return paper_axes ? paper_terms(paper_axes) : std::ssize(columns);
}

void build_gram(const Movie& movie, const Dictionary& dictionary, double* gram, int threads) {
  GramBuilder(movie, dictionary, gram, threads).run();
}

}  // namespace wavelens::pde
