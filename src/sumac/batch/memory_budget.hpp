#pragma once

#include <condition_variable>
#include <mutex>

#include "sumac/engine/schedule.hpp"

namespace sumac::batch {

/// Makes an item wait until it fits beside those at work. One that is alone always fits.
class MemoryBudget {
 public:
  class Share {
   public:
    Share(MemoryBudget& budget, const Footprint& need, const Limits& limits) : budget_(budget), need_(need) {
      Footprint& taken = budget.taken_;
      std::unique_lock lock(budget.mutex_);
      budget.freed_.wait(lock, [&] {
        return budget.shares_ == 0 || (taken.host + need.host <= static_cast<f64>(limits.host_bytes) &&
                                       taken.device + need.device <= static_cast<f64>(limits.device_bytes));
      });
      taken = {taken.host + need.host, taken.device + need.device};
      ++budget.shares_;
    }
    ~Share() {
      const std::scoped_lock lock(budget_.mutex_);
      budget_.taken_ = {budget_.taken_.host - need_.host, budget_.taken_.device - need_.device};
      --budget_.shares_;
      budget_.freed_.notify_all();
    }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

   private:
    MemoryBudget& budget_;
    Footprint need_;
  };

 private:
  Footprint taken_;
  int shares_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace sumac::batch
