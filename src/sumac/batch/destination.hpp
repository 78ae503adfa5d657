// What an output's path means: a stream, one file, a file for each input file, or one for each time point or slice.
#pragma once

#include <string>
#include <string_view>

#include "sumac/batch/job.hpp"

namespace sumac::batch {

class Destination {
 public:
  /// Throws UsageError if no format can be told from the request.
  Destination(const OutputRequest& request, bool has_files, io::Each each);

  /// The folder that will hold a file for each item, if the path plainly names one. That makes the job a batch.
  static std::optional<std::string> folder_of(const std::string& path);

  const std::string& path() const { return path_; }
  /// Whether each input file has outputs of its own.
  bool is_per_file() const { return per_file_; }
  /// Whether each item has. With --each, that takes {frame} or {slice}.
  bool is_per_item() const { return each_ == io::Each::Nothing ? per_file_ : per_member_; }
  /// Whether the images of a file's members go back along their axis.
  bool joins_images() const;
  bool is_store() const { return format_ != nullptr && format_->is_store(); }
  /// Whether what is written cannot be taken back.
  bool is_stream() const { return stream_; }
  bool is_terminal() const;
  /// What --format or the extension names, if either does.
  const io::Format* chosen_format() const { return format_; }
  /// Null for the forms that are sumac's own: frames, bare numbers and text.
  const io::Format* format_for(Kind kind) const;
  /// Throws UsageError if results of this kind cannot go here.
  void require_room_for(Kind kind) const;
  std::string path_for(std::string_view stem, Kind kind, i64 member = 0) const;

 private:
  bool sends_pictures() const { return stream_ && format_ != nullptr && format_->makes_streams(); }

  std::string path_;
  const io::Format* format_;
  bool has_files_;
  io::Each each_;
  bool per_file_ = false;
  bool per_member_ = false;
  /// Stdout, or a device or FIFO.
  bool stream_ = false;
};

/// Whether people can read it on a terminal.
bool is_text(const io::Format& format);

}  // namespace sumac::batch
