// Writes a job's results, to a file for each item or to one output for all.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "sumac/batch/result_file.hpp"

namespace sumac::batch {

/// What is left to do for an item once its own files are written.
struct Written {
  /// They appear on commit().
  std::vector<std::unique_ptr<ResultFile>> files;
  /// For each output that the items of a batch share, or that is held.
  std::vector<HeldResult> pending;

  void commit();
};

/// The share of --max-memory that a writer takes, if it can do with so little.
inline u64 writers_share(const Job& job) { return job.max_memory / 8; }

class Sink {
 public:
  /// Takes one item's results, one for each output, in parts.
  class ItemWriter {
   public:
    /// The result begins with its first part.
    void write(std::size_t output, const ResultHeader& header, Band layers, std::span<const Buffer> buffers);
    Written finish();
    /// For a job whose one image goes to a store: begins it, and gives the layers that it needs.
    std::optional<std::vector<Band>> wanted(const ResultHeader& header);

   private:
    friend Sink;
    ItemWriter(Sink& sink, const Item& item, bool holds);

    struct Target {
      std::unique_ptr<ResultFile> own_file;
      ResultFile* file = nullptr;
      std::optional<HeldResult> held;
    };

    Target& begun(std::size_t output, const ResultHeader& header);

    Sink& sink_;
    const Item& item_;
    bool holds_;
    std::vector<Target> targets_;
  };

  /// Throws if results of this kind cannot go there, or would replace an input or each other.
  Sink(const Job& job, const Items& items, const std::vector<Destination>& destinations, Kind kind);

  Kind kind() const { return kind_; }
  bool prints_to_terminal() const { return destinations_.front().is_terminal(); }
  /// Whether a result goes down a pipe as it is made, unless it is held.
  bool sends_at_once() const;
  /// Whether results wait for their turn; and how much of each may do so in memory.
  bool holds_results() const;
  void hold_in_memory(u64 bytes) { held_bytes_ = bytes; }
  /// Notes that a frame of a stream will be written. Throws Error if an earlier one took its files.
  void claim(const Item& item);
  /// Whether all of the item's files exist.
  bool has(const Item& item) const;

  /// Any thread may call this, and again if the item's work starts over. That throws Error if a pipe has some already.
  /// With `hold`, even a lone item's results wait for append().
  ItemWriter open(const Item& item, bool hold);
  /// Throws Error if the results cannot join those before them.
  void require_fit(const Item& item, const Written& written) const;
  /// Call in the items' order. If it throws, the shared outputs are of no use.
  void append(const Item& item, const Written& written);
  /// Gives how many blocks of a store are left for other shards.
  i64 finish(i64 failed_items);

 private:
  std::unique_ptr<ResultFile> open_file(const Destination& destination, const std::string& path) const;
  void claim_files(const ListedFile& item);
  void append_to_own_file(std::size_t output, const Item& item, const HeldResult& held);
  void require_spared(const std::string& path, const std::string& frame_name);
  void require_inputs_spared(const std::vector<ListedFile>& items);

  const Job& job_;
  const Items& items_;
  const std::vector<Destination>& destinations_;
  Kind kind_;
  /// For each output; null for one that is a file for each item or input file.
  std::vector<std::unique_ptr<ResultFile>> shared_;
  /// For each output, the file that an input file's members are joining, and the member that must come next.
  struct Joint {
    std::unique_ptr<ResultFile> file;
    std::string stem;
    i64 next = 0;
  };
  std::map<std::size_t, Joint> joints_;
  u64 held_bytes_ = 0;
  /// The item that each file is for, by canonical path, if there are several outputs.
  std::map<std::filesystem::path, std::string> claimed_;
  std::set<std::string> claimed_stems_;
  /// The device and inode of each input, sorted. It is filled when an output first turns out to exist.
  std::optional<std::vector<std::pair<u64, u64>>> input_ids_;
};

}  // namespace sumac::batch
