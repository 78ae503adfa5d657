// Where the time goes, for --time.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <string>

#include "sumac/core/samples.hpp"

namespace sumac {

class Stopwatch {
 public:
  f64 seconds() const { return std::chrono::duration<f64>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

enum class Phase { StartUp, Decode, Transfer, Compute, Encode };

/// Sums over the bands and items of a job, so where they overlap the phases add up to more than the total.
class Timings {
 public:
  template <class Work>
  auto measure(Phase phase, const Work& work) {
    const Lap lap{seconds_.at(static_cast<std::size_t>(phase)), {}};
    return work();
  }

  std::string report(const std::string& device) const;

 private:
  struct Lap {
    std::atomic<f64>& sum;
    Stopwatch watch;

    ~Lap() { sum += watch.seconds(); }
  };

  Stopwatch total_;
  std::array<std::atomic<f64>, 5> seconds_{};
};

/// Does the work, and times it if there are timings.
template <class Work>
auto measure(Timings* timings, Phase phase, const Work& work) {
  return timings == nullptr ? work() : timings->measure(phase, work);
}

}  // namespace sumac
