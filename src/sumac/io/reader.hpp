// Reading images: the header first, the pixels on request.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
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

/// What --each makes a batch of.
enum class Each : u8 { Frame, Slice, Nothing };

/// The input options, as the user typed them; empty if not given.
struct ReadOptions {
  /// Names, layers or numbers, separated by commas.
  std::string channels = {};
  /// The number or name of one of a file's images.
  std::string part = {};
  /// The axes of an array, slowest first, such as "cyx".
  std::string axes = {};
  /// A number, or "none" to ignore the file's own value.
  std::string nodata = {};
  std::optional<Box> crop = {};
  /// The stored numbers: each decoder leaves out any palette, inversion, scaling of bits, scale and offset, and gives
  /// the palette and scale in ImageInfo::meaning.
  bool raw = false;
  /// Applies the scale that the decoder gave in ImageInfo::meaning.
  bool scaled = false;
  /// The time point, from 0.
  std::optional<i64> frame = {};
  /// Whether a file without time points ignores `frame`, which may be meant for another input.
  bool may_lack_frames = false;
  Each each = Each::Nothing;
  /// Whether a file of several parts or time points gives its first, where it would be an error.
  bool takes_first = false;
  /// If set, it is told of a scale that neither of those speaks for.
  Warn note_scale = {};
  /// Whether a 2D image takes only the x and y of `crop`, since its slices are those of another input.
  bool may_broadcast = false;
  /// A reader spends a share of it, spare_memory(), where that makes it faster. Only Reader::read() refuses for it.
  u64 max_memory = memory_limit();
  /// Gets remarks that name the file: while opening, and from the last band of a pipe that holds more than its image.
  Warn warn = [](const std::string&) {};

  bool takes_time() const { return frame || each == Each::Frame; }
};

/// The channels that a --channels list chooses among `names`. Throws UsageError if it names another.
std::vector<std::size_t> channels_listed(std::string_view list, const std::vector<std::string>& names,
                                         const Meaning& meaning = {});

/// An opened image, read by bands of layers. Opening and reading throw UsageError where an option is wrong for this
/// file, and else Error. Copies share one decoder, whose memory is freed with the last of them.
struct Reader {
  enum class Access {
    /// Uncompressed and seekable: any band, in any order, costs only its own bytes.
    Direct,
    /// Bands in rising order, with any gaps. One that starts earlier than the last one ended starts over.
    Forward,
    /// As Forward, but it cannot start over.
    Once,
  };

  /// With every option applied.
  ImageInfo info;
  Access access = Access::Forward;
  /// A checksum of the whole stream is verified with the last layer, so the others are in doubt until that is read.
  bool checks_at_end = false;
  /// Bands begin and end only at layers L with (L + phase) % grain == 0, or at the image's ends.
  i64 grain = 1;
  i64 phase = 0;
  /// The most that the reader keeps resident while it reads, beyond the planes that it is given or maps.
  u64 working_bytes = 0;
  /// Fills one dense plane for each channel, of the band's layers and aligned only to the sample size. An empty Buffer
  /// stands for a channel that is not wanted. Calls come one at a time, from any thread.
  std::function<void(Band, std::span<const Buffer> planes)> read_into = {};
  /// Set only where the file holds the samples as dense, aligned, native planes, and then access is Direct. It gives
  /// them read-only and without a copy, and their pages leave the resident set when they are dropped.
  std::function<std::vector<Buffer>(Band)> map = {};
  u64 max_memory = memory_limit();

  /// The whole image, whose planes may be mapped. Throws Error if it needs more than `max_memory`.
  Image read() const;
};

/// Recognises the format by content, and reads the header. A text grid has none, so it is parsed here.
Reader open_image(const Source& source, const ReadOptions& options = {});
inline Reader open_image(const std::filesystem::path& path, const ReadOptions& options = {}) {
  return open_image(open_source(path, options.max_memory), options);
}

/// The files that a .nhdr or .hdr takes its samples from, or the header of a .img. None for other files, or if it
/// cannot be read.
std::vector<std::string> data_files_of(const std::filesystem::path& path);

/// --stack: the files, which this puts in natural order, as the slices of one volume.
Reader open_stack(std::vector<std::filesystem::path> paths, const ReadOptions& options = {});

}  // namespace sumac::io
