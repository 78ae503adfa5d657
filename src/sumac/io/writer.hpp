// Writing images, frames and lists. None of these commits its output: the caller does, once all is written.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/image.hpp"
#include "sumac/core/list.hpp"
#include "sumac/io/format.hpp"
#include "sumac/io/output.hpp"

namespace sumac::io {

enum class Compression { None, Fast, Small };

/// What InputStream gives back with a frame.
struct FrameLabel {
  std::string_view name;
  /// Such frames must be followed by write_batch_end().
  bool in_batch = false;
  i64 mirrored_folders = 0;
};

/// Takes an image band by band. The bytes depend on neither the bands nor the number of threads.
class ImageWriter {
 public:
  /// Without finish(), as after a failure, it drops what is unwritten.
  virtual ~ImageWriter() = default;

  /// Bands come in order and cover the image, in any sizes from one layer up. Each channel has one dense plane of just
  /// these layers, aligned to the sample size, which is not used after the call. Calls come one at a time, from any
  /// thread. Encoding may go on between them, so a call may throw for an earlier band.
  virtual void write(Band layers, std::span<const Buffer> planes) = 0;
  virtual void finish() = 0;
};

inline constexpr u64 kAnyMemory = std::numeric_limits<u64>::max();

/// `info` must have the type that stored_type() gave, and `output` must outlive the writer. To keep within
/// `max_memory`, the writer encodes fewer pieces at once, down to one.
std::unique_ptr<ImageWriter> open_image_writer(Output& output, const Format& format, const ImageInfo& info,
                                               Compression compression, u64 max_memory = kAnyMemory);
/// An image of any type and shape for a pipe, as a raw NRRD.
std::unique_ptr<ImageWriter> open_frame_writer(Output& output, const ImageInfo& info, const FrameLabel& label,
                                               u64 max_memory = kAnyMemory);

struct WriterNeeds {
  /// The most that is resident beyond the planes that the writer is given, with the present number of threads.
  u64 working_bytes;
  /// The layers that are encoded as one piece. Bands that are multiples of it are the fastest.
  i64 grain;
};

/// A null format means a frame. With a `max_memory` of 0, this is the least that the writer can do with.
WriterNeeds writer_needs(const Format* format, const ImageInfo& info, Compression compression,
                         u64 max_memory = kAnyMemory);

/// The same writers, with a single band.
void write_image(Output& output, const Format& format, const Image& image, Compression compression = Compression::Fast);
void write_frame(Output& output, const Image& image, const FrameLabel& label);
void write_batch_end(Output& output, i64 failed_items);

struct ListOptions {
  /// False for --no-header, which only CSV, TSV and TXT heed.
  bool header = true;
  /// Whether each row starts with a text column `file`.
  bool file_column = false;
};

/// One list, or the lists of a batch one after another, each in any number of parts. The bytes do not depend on the
/// parts.
class ListWriter {
 public:
  virtual ~ListWriter() = default;

  /// Throws Error, having written nothing, if the columns cannot join those before them. Their types may differ only
  /// with a file column. `list` is not used after the call.
  void append(const List& list, std::string_view file = {});
  /// The check that append() makes.
  void require_fit(const List& list, std::string_view file) const;
  /// Call after the last list.
  virtual void finish() {}

 protected:
  explicit ListWriter(bool file_column) : file_column_(file_column) {}

  bool has_file_column() const { return file_column_; }

 private:
  /// For a list after the first.
  virtual void require_fitting_types(const List& /*list*/) const {}
  virtual void write_rows(const List& list, std::string_view file, bool first) = 0;

  bool file_column_;
  std::optional<std::vector<std::string>> column_names_;
};

/// `output` must outlive the writer. Throws UsageError if the format holds no lists.
std::unique_ptr<ListWriter> open_list(Output& output, const Format& format, const ListOptions& options = {});

}  // namespace sumac::io
