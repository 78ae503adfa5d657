// Many items at once: decoding, computing and encoding overlap, a bad item is named and skipped, and the rest finish.
#pragma once

#include "sumac/batch/console.hpp"
#include "sumac/batch/evaluator.hpp"
#include "sumac/batch/input_watch.hpp"
#include "sumac/batch/sink.hpp"

namespace sumac::batch {

/// The first item whose work can be planned. It tells the kind of result and the size of the work.
struct FirstItem {
  Item item;
  OpenItem opened;
};

class Batch {
 public:
  Batch(const Job& job, Items& items, const InputWatch& shared_inputs, Evaluator& evaluator, Console& console,
        Timings& timings)
      : job_(job),
        items_(items),
        shared_inputs_(shared_inputs),
        evaluator_(evaluator),
        console_(console),
        timings_(timings) {}

  /// Reports the bad items before it. If the command suits no item, it is the command that is wrong: UsageError.
  std::optional<FirstItem> find_first();
  /// Runs `first` and all after it. Throws if the whole job fails: its device, its stream or a shared output.
  void run(FirstItem first, Sink& sink, Devices& devices, int threads);
  /// Prints the summary. False if any item failed, here or earlier in the pipe.
  bool conclude();

 private:
  /// An item on its way through the batch.
  struct Entry;

  u64 items_at_once(const FirstItem& first, Sink& sink, int threads);
  void evaluate(Entry& entry, Sink& sink);
  void record(Entry& entry, Sink& sink);
  void report_failure(const std::string& message);

  const Job& job_;
  Items& items_;
  const InputWatch& shared_inputs_;
  Evaluator& evaluator_;
  Console& console_;
  Timings& timings_;
  Tally tally_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace sumac::batch
