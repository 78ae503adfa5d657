// The items of a job: which files go together, and in what order.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "sumac/batch/listing.hpp"

namespace sumac::batch {

/// Where one input's image comes from.
struct Origin {
  /// One file, or the slices of a stack.
  std::vector<std::string> paths;
  bool stack = false;
  /// What came from stdin.
  std::optional<io::Source> piped;

  io::Reader open(const io::ReadOptions& options) const;
  const std::string& name() const { return piped ? piped->name : paths.front(); }
};

struct Item {
  std::string name;
  /// It may begin with folders, which outputs mirror.
  std::string stem;
  /// For each of the job's inputs; empty for those that serve every item.
  std::vector<std::optional<Origin>> origins;

  i64 mirrored_folders() const { return std::ranges::count(stem, '/'); }
};

class Items {
 public:
  /// Lists and pairs the files, and waits for stdin's first header. Throws Error if they do not pair up.
  Items(const Job& job, const std::vector<std::string>& output_folders, bool batch_output);

  bool is_batch() const { return batch_; }
  /// Whether the items are the frames of a pipe, and so not known ahead.
  bool is_stream() const { return stream_.has_value(); }
  /// How many items this shard has, unless they are a stream.
  std::optional<i64> count() const;
  /// For each input, the image that serves every item, if there is one.
  const std::vector<std::optional<Origin>>& shared() const { return shared_; }
  /// The files that name the items, in all shards. Empty for a stream.
  const std::vector<ListedFile>& leading_files() const { return files_[lead_]; }
  /// Calls `visit` with each file that any shard reads.
  void for_each_file(const std::function<void(const std::string&)>& visit) const;

  /// Throws Error if a stream breaks off, or does not pair up.
  std::optional<Item> next();
  /// The items that failed earlier in the pipe, once next() has given nothing.
  i64 failed_upstream() const { return stream_ ? stream_->failed_items() : 0; }

 private:
  void add_input(std::size_t input, const std::vector<std::string>& output_folders);
  void choose_lead();
  void pair_with_lead(std::size_t input);
  const ListedFile& partner(std::size_t input, const ListedFile& lead, std::size_t position) const;
  std::optional<Item> next_of_any_shard();
  Item make_item(const ListedFile& lead, Origin origin) const;
  void require_no_leftovers() const;

  const Job& job_;
  bool batch_;
  std::vector<std::optional<Origin>> shared_;
  /// For each input: its files if they differ from item to item, and their order by stem.
  std::vector<std::vector<ListedFile>> files_;
  std::vector<std::vector<std::size_t>> by_stem_;
  std::optional<io::InputStream> stream_;
  /// The input that names the items.
  std::size_t lead_ = 0;
  /// Whether no input differs from item to item, so that there is just one.
  bool single_ = false;
  i64 position_ = 0;
};

/// The message, after the item's name unless it has that already.
std::string naming_item(const std::string& name, const std::string& message);

}  // namespace sumac::batch
