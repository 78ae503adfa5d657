#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "sumac/engine/executable.hpp"

namespace sumac {

/// The executables in recent use, by their graphs' nodes. Those hold shapes and types, but no names or geometry. Any
/// thread may call it.
class PlanCache {
 public:
  /// Plans and compiles, unless that was done for an equal graph. The back end must outlive the cache.
  std::shared_ptr<const Executable> find(const Graph& graph, std::span<const Value> outputs, Backend& backend,
                                         const PlanOptions& options = {});

 private:
  struct Entry;

  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> recent_;
};

}  // namespace sumac
