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

/// An image of any type and shape for a pipe: a raw NRRD that notes `name`, which InputStream gives back.
/// Frames that are `in_batch` must be followed by write_batch_end().
void write_frame(Output& output, const Image& image, std::string_view name, bool in_batch);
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

  /// Throws Error, having written nothing, if the columns are not named as the first list's were.
  void append(const List& list, std::string_view file = {});
  /// The check that append() makes.
  void require_same_columns(const List& list, std::string_view file) const;
  /// Call after the last list.
  virtual void finish() {}

 private:
  virtual void write_rows(const List& list, std::string_view file, bool first) = 0;

  std::optional<std::vector<std::string>> column_names_;
};

/// `output` must outlive the writer. Throws UsageError if the format holds no lists.
std::unique_ptr<ListWriter> open_list(Output& output, const Format& format, const ListOptions& options = {});

}  // namespace sumac::io
