// Writes a job's results, to a file for each item or to one output for all.
#pragma once

#include <memory>
#include <set>

#include "sumac/batch/destination.hpp"
#include "sumac/batch/items.hpp"

namespace sumac::batch {

/// What is left to do for an item once its own files are written.
struct Written {
  /// They appear on commit().
  std::vector<std::unique_ptr<io::Output>> files;
  /// For each output that all items share.
  std::vector<Result> pending;

  void commit();
};

class Sink {
 public:
  /// Throws if results of this kind cannot go there, or would replace an input or each other.
  Sink(const Job& job, const Items& items, const std::vector<Destination>& destinations, Kind kind);

  Kind kind() const { return kind_; }
  bool prints_to_terminal() const { return destinations_.front().is_terminal(); }
  /// Notes that a frame of a stream will be written. Throws Error if an earlier one took its name.
  void claim(const Item& item);
  /// Whether all of the item's files exist.
  bool has(const Item& item) const;
  /// Any thread may call this.
  Written write(const Item& item, std::vector<Result> results) const;
  /// Throws Error if the results cannot join those before them.
  void require_fit(const Item& item, const Written& written) const;
  /// Call in the items' order. If it throws, the shared outputs are of no use.
  void append(const Item& item, const Written& written);
  void finish(i64 failed_items);

 private:
  /// An output that is being written.
  struct Open {
    std::unique_ptr<io::Output> output;
    std::unique_ptr<io::ListWriter> list;
    const io::Format* format = nullptr;
    /// Whether it takes the results of many items.
    bool combined = false;
  };

  Open open(const Destination& destination, const std::string& path) const;
  void put(Open& open, const Result& result, const Item& item) const;
  void require_inputs_spared(const std::vector<ListedFile>& items);

  const Job& job_;
  const Items& items_;
  const std::vector<Destination>& destinations_;
  Kind kind_;
  std::vector<Open> shared_;
  std::set<std::string> claimed_stems_;
  /// The device and inode of each input, sorted. It is filled when an output first turns out to exist.
  std::optional<std::vector<std::pair<u64, u64>>> input_ids_;
};

}  // namespace sumac::batch
