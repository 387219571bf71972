// Lets whoever started a long job end it, as with Ctrl-C.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace wavelens {

class Interruption {
 public:
  // `wanted` is called on the constructing thread alone, and at most twenty times a second.
  explicit Interruption(std::function<bool()> wanted) : wanted_(std::move(wanted)) {}

  // Any thread may ask.
  bool asked() {
    if (!asked_ && std::this_thread::get_id() == owner_ && Clock::now() > due_) {
      asked_ = wanted_();
      due_ = Clock::now() + kPause;
    }
    return asked_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPause{50};

  std::function<bool()> wanted_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point due_ = Clock::now() + kPause;
  std::atomic<bool> asked_ = false;
};

}  // namespace wavelens
