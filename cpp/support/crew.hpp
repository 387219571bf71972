// Threads for a loop whose rounds take microseconds, where opening a parallel region for each
// round would cost as much as the work.
#pragma once

#include <chrono>
#include <functional>
#include <thread>
#include <utility>

#include "support/parallel.hpp"

namespace wavelens {

class Crew {
 public:
  // Runs lead(crew) on this thread, while the others stand by.
  template <class Lead>
  static void run(int threads, Lead&& lead) {
    Crew crew;
    parallel_for(threads, threads, [&](Index member) {
      if (member > 0) return crew.serve();
      const struct Dismissal {
        Crew& crew;
        ~Dismissal() { crew.dismiss(); }
      } dismissal{crew};
      lead(crew);
    });
  }

  // Shares [0, count) out as body(begin, end), which must not throw.
  void share(Index count, const std::function<void(Index, Index)>& body) {
    // Only threads that have reported count, since the runtime may grant fewer than were asked for.
    const Index helpers = rounds_ <= kSoloRounds || dismissed() ? 0 : reported_.load();
    if (helpers > 0) {
      job_ = &body;
      count_ = count;
      finishes_due_ += helpers;
      order_.store((++orders_ << kHelperBits) + helpers, std::memory_order_release);
    }
    body(0, count / (helpers + 1));
    wait_until([&] { return finished_.load(std::memory_order_acquire) == finishes_due_; });
  }

  // Call before each round of like work. If another program holds one of the cores, every round
  // waits for the scheduler. So the crew is dismissed once it has lost more time than it has saved.
  void begin_round() {
    const auto now = std::chrono::steady_clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(began_, now)).count();
    if (rounds_++ <= kSoloRounds) solo_seconds_ = seconds;
    saved_seconds_ += solo_seconds_ - seconds;
    if (saved_seconds_ < -kPatienceSeconds - kPatienceRounds * solo_seconds_) dismiss();
  }

 private:
  static constexpr Index kSoloRounds = 2, kHelperBits = 16, kDismissed = -1;
  static constexpr double kPatienceSeconds = 0.005, kPatienceRounds = 10;

  template <class Ready>
  static void wait_until(Ready&& ready) {
    for (Index spins = 0; !ready(); ++spins) {
      if (spins > 20'000) std::this_thread::yield();
    }
  }

  bool dismissed() const { return order_.load(std::memory_order_relaxed) == kDismissed; }
  void dismiss() { order_.store(kDismissed); }

  void serve() {
    const Index rank = ++reported_;
    for (Index seen = 0, order = 0;; seen = order) {
      wait_until([&] { return (order = order_.load(std::memory_order_acquire)) != seen; });
      if (order == kDismissed) return;
      const Index members = order % (Index{1} << kHelperBits) + 1;
      if (rank >= members) continue;
      (*job_)(count_* rank / members, count_ * (rank + 1) / members);
      finished_.fetch_add(1, std::memory_order_release);
    }
  }

  // Each group has one writer, and a cache line to itself.
  alignas(64) std::atomic<Index> order_ = 0;  // its number, and how many helpers take part in it
  const std::function<void(Index, Index)>* job_ = nullptr;
  Index count_ = 0;
  alignas(64) std::atomic<Index> finished_ = 0;
  alignas(64) std::atomic<Index> reported_ = 0;
  alignas(64) Index rounds_ = 0;
  Index orders_ = 0, finishes_due_ = 0;
  std::chrono::steady_clock::time_point began_;
  double solo_seconds_ = 0, saved_seconds_ = 0;
};

}  // namespace wavelens
