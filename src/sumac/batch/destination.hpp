// What an output's path means: a stream, one file, or a file for each item.
#pragma once

#include <string>
#include <string_view>

#include "sumac/batch/job.hpp"

namespace sumac::batch {

class Destination {
 public:
  /// Throws UsageError if no format can be told from the request.
  Destination(const OutputRequest& request, bool batch);

  /// The folder that will hold a file for each item, if the path plainly names one. That makes the job a batch.
  static std::optional<std::string> folder_of(const std::string& path);

  const std::string& path() const { return path_; }
  bool is_per_item() const { return per_item_; }
  /// Whether what is written cannot be taken back.
  bool is_stream() const { return stream_; }
  bool is_terminal() const;
  /// What --format or the extension names, if either does.
  const io::Format* chosen_format() const { return format_; }
  /// Null for the forms that are sumac's own: frames, bare numbers and text.
  const io::Format* format_for(Kind kind) const;
  /// Throws UsageError if results of this kind cannot go here.
  void require_room_for(Kind kind) const;
  std::string path_for(std::string_view stem, Kind kind) const;

 private:
  std::string path_;
  const io::Format* format_;
  bool batch_;
  bool per_item_ = false;
  /// Stdout, or a device or FIFO.
  bool stream_ = false;
};

/// Whether people can read it on a terminal.
bool is_text(const io::Format& format);

}  // namespace sumac::batch
