#include "sumac/engine/overlap.hpp"

#include <tbb/parallel_pipeline.h>

#include <atomic>
#include <exception>
#include <utility>

namespace sumac {

void overlap(int in_flight, const std::function<bool(int place)>& start, const std::function<void(int place)>& middle,
             const std::function<void(int place)>& end) {
  if (in_flight == 1) {
    while (start(0)) {
      middle(0);
      end(0);
    }
    return;
  }

  // A failure that left a stage would cancel the other stages' own loops, which would return with their work undone.
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto attempt = [&](const auto& stage) {
    try {
      if (!failed) stage();
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  int next = 0;
  const auto first = [&](tbb::flow_control& flow) {
    bool started = false;
    attempt([&] { started = start(next); });
    if (!started) flow.stop();
    return std::exchange(next, (next + 1) % in_flight);
  };
  const auto second = [&](int place) {
    attempt([&] { middle(place); });
    return place;
  };
  const auto third = [&](int place) { attempt([&] { end(place); }); };
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  // Its own context keeps the caller's failures from cancelling it. It is not isolated, or this thread could not help
  // with the loops of a stage that another thread runs.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_pipeline(in_flight,
                         tbb::make_filter<void, int>(kInOrder, first) & tbb::make_filter<int, int>(kInOrder, second) &
                             tbb::make_filter<int, void>(kInOrder, third),
                         context);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sumac
