// A TIFF's pages of one kind.
#pragma once

#include <optional>
#include <vector>

#include "sumac/io/formats/tiff/read_page.hpp"

namespace sumac::io {

struct Page {
  u64 directory;
  /// Where its samples start, if they are uncompressed and in one piece.
  std::optional<i64> data_offset;
};

struct Series {
  PageKind kind;
  /// Previews, overviews and transparency masks.
  bool is_auxiliary;
  std::vector<Page> pages = {};
  /// Those of the page whose blocks are the largest.
  Blocks blocks = {};
  /// The most bytes that any block takes in the file.
  u64 largest_stored = 0;
  /// Whether every page can be decoded a line at a time.
  bool has_lines = true;
};

/// Decodes the strips and tiles that a request touches. Those that the file leaves out are filled with `nodata`.
Decoding decode_series(const Source& source, Series series, const PageAxes& axes, const std::string& nodata,
                       const Request& request);

}  // namespace sumac::io
