#pragma once

#include <span>
#include <vector>

#include "sumac/engine/schedule.hpp"

namespace sumac {

/// A plan made ready on one back end, to be run any number of times, from any number of threads.
class Executable {
 public:
  Executable(const Graph& graph, std::span<const Value> outputs, Backend& backend, PlanOptions options = {});
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  const Plan& plan() const { return plan_; }
  Backend& backend() const { return *backend_; }
  /// One for each stage.
  const std::vector<Task>& tasks() const { return tasks_; }
  /// For whole planes in and out, with no limits: each pass is one band.
  const Schedule& in_memory() const { return in_memory_; }

 private:
  Plan plan_;
  Backend* backend_;
  std::vector<Task> tasks_;
  Schedule in_memory_;
};

}  // namespace sumac
