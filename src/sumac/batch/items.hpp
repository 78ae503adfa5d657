// The items of a job: which files go together, and in what order.
#pragma once

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sumac/batch/pairing.hpp"
#include "sumac/io/series.hpp"

namespace sumac::batch {

/// Where one input's image comes from.
struct Origin {
  /// One file, or the slices of a stack.
  std::vector<std::string> paths;
  bool stack = false;
  /// What came from stdin.
  std::optional<io::Source> piped;
  /// With --each, the opened file, and which of its members is meant.
  std::shared_ptr<const io::Series> series = {};
  i64 member = 0;

  io::Reader open(const io::ReadOptions& options) const;
  bool has_members() const { return series && series->members().count > 1; }
  const std::string& name() const { return piped ? piped->name : paths.front(); }
};

/// One of the time points or slices that --each makes of a file.
struct SeriesMember {
  io::Each each;
  i64 number;
  Band all;

  bool is_first() const { return number == all.first; }
  bool is_last() const { return number + 1 == all.end(); }
};

struct Item {
  std::string name;
  /// It may begin with folders, which outputs mirror.
  std::string stem;
  /// For each of the job's inputs; empty for those that serve every item.
  std::vector<std::optional<Origin>> origins;
  std::optional<SeriesMember> member = {};
  /// Set if --each could not open its files.
  std::exception_ptr failure = {};

  i64 mirrored_folders() const { return std::ranges::count(stem, '/'); }
  /// Its name, with that of its member.
  std::string title() const;
};

class Items {
 public:
  /// Lists and pairs the files, and waits for stdin's first header. Throws Error if they do not pair up.
  Items(const Job& job, const std::vector<std::string>& output_folders, Warn warn);

  bool is_batch() const { return has_files_ || job_.batch.each != io::Each::Nothing; }
  /// Whether it is a batch even without --each, so that lists name each row's file.
  bool has_files() const { return has_files_; }
  /// Whether a picture on stdin was taken for the first of many, and none followed.
  bool was_lone() const { return stream_ && stream_->has_one_picture() && !job_.batch.forced; }
  /// Whether the items are the frames of a pipe, and so not known ahead.
  bool is_stream() const { return stream_.has_value(); }
  /// How many items this shard has, if that is known ahead.
  std::optional<i64> count() const;
  /// For each input, the image that serves every item, if there is one.
  const std::vector<std::optional<Origin>>& shared() const { return shared_; }
  /// The files that name the items, in all shards. Empty for a stream.
  const std::vector<ListedFile>& leading_files() const { return files_[lead_]; }
  /// Calls `visit` with each file that any shard reads.
  void for_each_file(const std::function<void(const std::string&)>& visit) const;
  io::ReadOptions options_for(std::size_t input) const;

  /// Throws Error if a stream breaks off, or does not pair up.
  std::optional<Item> next();
  /// The items that failed earlier in the pipe, once next() has given nothing.
  i64 failed_upstream() const { return stream_ ? stream_->failed_items() : 0; }

 private:
  void add_input(std::size_t input, const std::vector<std::string>& output_folders);
  void choose_lead();
  void open_series(std::size_t input, Origin& origin) const;
  Band open_members(Item& file) const;
  std::optional<Item> next_file();
  std::optional<Item> next_of_any_shard();
  Item make_item(const ListedFile& lead, Origin origin) const;
  void require_no_leftovers() const;

  const Job& job_;
  Warn warn_;
  mutable std::once_flag scale_noted_;
  bool has_files_;
  std::vector<std::optional<Origin>> shared_;
  /// For each input: its files if they differ from item to item, and how those pair with the lead's.
  std::vector<std::vector<ListedFile>> files_;
  std::map<std::size_t, Pairing> pairings_;
  std::optional<io::InputStream> stream_;
  /// The input that names the items.
  std::size_t lead_ = 0;
  /// Whether no input differs from item to item, so that there is just one.
  bool single_ = false;
  i64 position_ = 0;
  /// With --each, the last member that was handed out or passed over.
  std::optional<Item> latest_;
};

/// The message, after the item's name unless it has that already.
std::string naming_item(const std::string& name, const std::string& message);
/// The same, with its member.
std::string naming_item(const Item& item, const std::string& message);

}  // namespace sumac::batch
