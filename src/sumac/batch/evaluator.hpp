// One item's way from its files, through the engine, to the sink.
#pragma once

#include "sumac/batch/item_graph.hpp"
#include "sumac/batch/memory_budget.hpp"
#include "sumac/batch/sink.hpp"
#include "sumac/engine/devices.hpp"
#include "sumac/engine/plan_cache.hpp"
#include "sumac/engine/timing.hpp"

namespace sumac::batch {

/// An item whose headers have been read, and whose graph is built.
struct OpenItem {
  /// For each input. Those that are kept for the whole batch have only their headers.
  std::vector<io::Reader> readers;
  std::unique_ptr<ItemGraph> work;
};

/// Any thread may call open() and evaluate().
class Evaluator {
 public:
  /// Reads the headers of the inputs that serve every item.
  Evaluator(const Job& job, const Items& items, const Destination& destination, Devices& devices, Timings& timings,
            Warn warn);

  OpenItem open(const Item& item);
  /// As the CPU would do it.
  std::shared_ptr<const Executable> plan(const OpenItem& opened);
  Schedule schedule(const Item& item, const OpenItem& opened);

  /// Decodes the inputs that serve every item of a batch. Call it before the first evaluate().
  void load_shared();
  /// Leaves this much of --max-memory to the caller.
  void set_aside(u64 bytes) { aside_ = bytes; }
  /// Whether there is room to keep what passes through its pipes, should the CPU have to take over from a GPU.
  bool could_start_over(const OpenItem& opened, const Sink& sink) const;
  /// `progress` may be empty.
  Written evaluate(const Item& item, OpenItem& opened, Sink& sink, const std::function<void(f64)>& progress);

 private:
  struct Shared {
    io::Reader reader;
    /// Its planes in each back end's memory.
    std::map<Backend*, std::vector<Buffer>> planes;
  };
  /// All that one run of an item needs.
  struct Attempt;

  io::Reader open_input(std::size_t input, const Origin& origin);
  io::Reader shared_reader(std::size_t input);
  std::vector<Buffer> shared_planes(std::size_t input, Backend& backend);
  Limits limits_on(Backend& backend);
  Attempt prepare(const Item& item, const OpenItem& opened, Backend& backend);
  u64 room_for_pipes() const;
  void keep_pipes(OpenItem& opened, Sink& sink);
  Warn warner_for(const Item& item) const;

  const Job& job_;
  const Items& items_;
  const Destination& destination_;
  Devices& devices_;
  Timings& timings_;
  Warn warn_;
  PlanCache plans_;
  MemoryBudget budget_;
  u64 aside_ = 0;
  std::mutex mutex_;
  std::map<std::size_t, Shared> shared_;
  std::map<Backend*, Limits> limits_;
};

}  // namespace sumac::batch
