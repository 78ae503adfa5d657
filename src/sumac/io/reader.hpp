// Reading images: the header first, the pixels on request.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/image.hpp"
#include "sumac/core/memory_limit.hpp"
#include "sumac/io/source.hpp"

namespace sumac::io {

/// A box as --crop, --rect and --rects give it.
struct Box {
  Triple corner{};
  Shape shape;
  /// False for x,y,w,h. As a crop, such a box keeps every slice.
  bool has_depth = false;

  bool operator==(const Box&) const = default;
};

/// "x,y,w,h" or "x,y,z,w,h,d". Throws UsageError, which names `option`.
Box parse_box(std::string_view text, std::string_view option);
/// A --rects file: rows of four or six integers, perhaps under a header. It may hold no rows.
std::vector<Box> read_boxes(const Source& source);

/// The input options, as the user typed them; empty if not given.
struct ReadOptions {
  /// Names, layers or numbers, separated by commas.
  std::string channels = {};
  /// The number or name of an EXR part, or the number of a TIFF's series of equal pages.
  std::string part = {};
  /// The axes of an NPY or NRRD array, slowest first, such as "cyx".
  std::string axes = {};
  /// A number, or "none" to ignore the file's own value.
  std::string nodata = {};
  std::optional<Box> crop = {};
  /// Whether a 2D image takes only the x and y of `crop`, since its slices are those of another input.
  bool may_broadcast = false;
  u64 max_memory = memory_limit();
  /// Called only while opening, with remarks that name the file.
  Warn warn = [](const std::string&) {};
};

/// The channels that a --channels list chooses among `names`. Throws UsageError if it names another.
std::vector<std::size_t> channels_listed(std::string_view list, const std::vector<std::string>& names);

/// An opened image. Opening and reading throw UsageError where an option is wrong for this file, and else Error.
struct Reader {
  /// What read() will return, with every option applied.
  ImageInfo info;
  /// Decodes, in parallel where the format allows. Planes may be views of the mapped file, so do not write to them.
  /// Drop the reader afterwards: it holds the file's bytes.
  std::function<Image()> read;
};

/// Recognises the format by content, and reads the header. A text grid has none, so it is parsed here.
Reader open_image(const Source& source, const ReadOptions& options = {});
inline Reader open_image(const std::filesystem::path& path, const ReadOptions& options = {}) {
  return open_image(load_source(path), options);
}

/// The files that a .nhdr takes its samples from. None for other files, or if it cannot be read.
std::vector<std::string> data_files_of(const std::filesystem::path& path);

/// --stack: the files, which this puts in natural order, as the slices of one volume.
Reader open_stack(std::vector<std::filesystem::path> paths, const ReadOptions& options = {});

}  // namespace sumac::io
