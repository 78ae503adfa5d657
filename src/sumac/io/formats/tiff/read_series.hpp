// A TIFF's pages of one kind.
#pragma once

#include <optional>
#include <vector>

#include "sumac/io/formats/tiff/description.hpp"
#include "sumac/io/formats/tiff/read_page.hpp"

namespace sumac::io {

struct Page {
  u64 directory;
  /// Where its samples start, if they are uncompressed and in one piece.
  std::optional<i64> data_offset;
};

struct PageSeries {
  PageKind kind;
  /// Previews and overviews are reduced.
  bool is_reduced = false;
  bool is_mask = false;
  std::vector<Page> pages = {};
  /// Those of the page whose blocks are the largest.
  Blocks blocks = {};
  /// The most bytes that any block takes in the file.
  u64 largest_stored = 0;
  /// Whether every page can be decoded a line at a time.
  bool has_lines = true;
  /// Why the first page that lacks a block cannot be read. Empty if none does.
  std::string damage = {};
  /// Whether a strip is left out, as only GDAL defines.
  bool has_sparse_strips = false;

  bool is_auxiliary() const { return is_reduced || is_mask; }
  void append(const PageSeries& other);
};

/// Each of the file's pages, as a series of one. A full image in a SubIFD takes the place of its preview.
std::vector<PageSeries> list_pages(Tiff& tiff);

/// How to read a series, in place if it is one uncompressed array. Throws Error if it has fewer pages than `axes`.
decltype(Decoder::start) series_starter(const Tiff& tiff, PageSeries series, const PageAxes& axes,
                                        const std::string& nodata);

/// Decodes the strips and tiles that a request touches. Those that the file leaves out are filled with `nodata`.
Decoding decode_series(const Source& source, PageSeries series, const PageAxes& axes, const std::string& nodata,
                       const Request& request);

}  // namespace sumac::io
