// Writing images, frames and lists. None of these commits its output: the caller does, once all is written.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/image.hpp"
#include "sumac/core/list.hpp"
#include "sumac/io/format.hpp"
#include "sumac/io/output.hpp"

namespace sumac::io {

enum class Compression { None, Fast, Small };

/// `image` must have the type that stored_type() gave. The bytes do not depend on the number of threads.
void write_image(Output& output, const Format& format, const Image& image, Compression compression = Compression::Fast);

/// What InputStream gives back with a frame.
struct FrameLabel {
  std::string_view name;
  /// Such frames must be followed by write_batch_end().
  bool in_batch = false;
  i64 mirrored_folders = 0;
};

/// An image of any type and shape for a pipe, as a raw NRRD.
void write_frame(Output& output, const Image& image, const FrameLabel& label);
void write_batch_end(Output& output, i64 failed_items);

struct ListOptions {
  /// False for --no-header, which only CSV, TSV and TXT heed.
  bool header = true;
  /// Whether each row starts with a text column `file`.
  bool file_column = false;
};

/// One list, or the lists of a batch one after another.
class ListWriter {
 public:
  virtual ~ListWriter() = default;

  /// Throws Error, having written nothing, if the columns cannot join those before them.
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
