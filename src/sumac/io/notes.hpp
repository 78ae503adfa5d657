// What sumac records in a file beyond the format's own fields. docs/formats.md lists the keys.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sumac/core/image.hpp"

namespace sumac::io {

/// Lines of `sumac.KEY=VALUE`. Values are percent-encoded, so no name can break out of its line.
class Notes {
 public:
  /// The size, channel names, table attributes and geometry, and of the meaning all but the colour table and the
  /// attributes. Callers clear what their format holds itself.
  static Notes describing(const ImageInfo& info);
  /// Finds the notes among other lines. Throws Error if a later release wrote them.
  static Notes parse(std::string_view text);

  /// Adds the colour table and the attributes, which only a pipe carries, as far as a header has room.
  void add_for_pipe(const ImageInfo& info);
  void set(const std::string& key, std::string_view value);
  std::optional<std::string> get(std::string_view key) const;
  /// `equals` is "=", or ":=" in NRRD.
  std::string text(std::string_view equals) const;

  /// False, with `info` unchanged, unless the notes are for its size: other programs edit images but keep attributes.
  /// `info` may be one of several time points.
  bool apply_to(ImageInfo& info, i64 frames = 1) const;
  /// How many time points the slices that they describe are; or 0.
  i64 frames() const;
  /// Whether they say no more than the size of one channel.
  bool are_idle() const;
  std::vector<std::string> channels() const;

 private:
  void record_meaning(const ImageInfo& info);
  void restore_meaning(ImageInfo& info) const;

  std::map<std::string, std::string, std::less<>> encoded_;
};

/// A reader looks no further for the end of a frame's header.
inline constexpr std::size_t kLongestFrameHeader = std::size_t{4} << 20U;
/// The key that marks a frame as part of a batch. Its value is the number of bytes after the header.
inline constexpr const char* kBatchFrameBytes = "frame_bytes";
inline constexpr const char* kMirroredFolders = "mirrored_folders";
/// What ends a batch, before the number of failed items and a line feed.
inline constexpr std::string_view kBatchEnd = "SUMAC-END 1 failed=";

}  // namespace sumac::io
