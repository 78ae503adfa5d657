// What a format's reader provides to the table in format.cpp. Its errors and warnings need not name the input.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sumac/io/format.hpp"
#include "sumac/io/layout.hpp"
#include "sumac/io/reader.hpp"

namespace sumac::io {

/// The part of a file that the options choose.
struct Request {
  Shape whole;
  std::size_t whole_channels = 0;
  Box box;
  /// In rising order, without repeats.
  ChannelList channels;
  u64 max_memory = 0;
  Warn warn;
  /// Which of how many time points.
  i64 frame = 0;
  i64 frames = 1;
};

/// How a request is read. Making one decodes nothing, and allocates little. Layers are those of the request's box.
struct Decoding {
  Reader::Access access = Reader::Access::Forward;
  /// As in Reader. It is implied by `finish`.
  bool checks_at_end = false;
  /// The layers in a block that decodes only whole. Blocks start at the file's first layer.
  i64 grain = 1;
  /// More than 1 if it pays to decode this many, and to serve smaller bands from a copy.
  i64 layers_at_once = 1;
  u64 working_bytes = 0;
  /// Reads some layers of the box, of at least one of the channels, each in its own type.
  std::function<void(const Box&, Planes)> read = {};
  /// If set, gives the same without a copy.
  std::function<Buffer(const Box&, std::size_t channel)> map = {};
  /// If set, follows the reading of the box's last layer. Throws Error if what was read turns out to be damaged.
  std::function<void()> finish = {};
};

/// A file whose header has been read. Opening allocates nothing that grows with the size the header claims.
struct Decoder {
  /// Of one time point, with every channel of the file.
  ImageInfo info;
  /// Each channel's type, where they may differ; `info.dtype` is then unused.
  std::vector<DType> channel_types;
  /// What is read without --channels, if not everything.
  ChannelList usual_channels;
  /// Names by which --channels chooses several at once.
  std::map<std::string, ChannelList, std::less<>> channel_groups;
  /// Whether floats match the nodata value of `info.meaning` as loosely as in GDAL.
  bool matches_like_gdal = false;
  /// Whether the scale of `info.meaning` applies without --scaled.
  bool is_scaled_by_default = false;
  /// Whether one compressed slice decodes without any others.
  bool seeks_slices = false;
  Contents contents;

  /// Any threads may call it, many times. Throws Error if the file is plainly too short for what its header claims.
  std::function<Decoding(const Request&)> start;

  i64 frames() const { return std::max<i64>(contents.frames, 1); }
};

struct ReadCodec {
  /// Whether a file starts with the format's signature.
  bool (*recognises)(std::string_view bytes) = nullptr;
  Decoder (*open)(const Source& source, const ReadOptions& options) = nullptr;
  bool takes_part = false;
  bool takes_axes = false;
  /// Whether `open` takes a source that starts so while the rest is still in its pipe.
  bool (*streams)(std::string_view start) = nullptr;
};

extern const ReadCodec kPngReader, kJpegReader, kTiffReader, kExrReader, kNpyReader, kNrrdReader, kPnmReader,
    kPfmReader, kBmpReader, kTgaReader, kHdrReader, kPcdReader, kGridReader, kFitsReader, kNiftiReader, kZarrReader,
    kHdf5Reader, kNpzReader;

/// The two halves of open_image(). Their errors and warnings name the input.
Decoder open_decoder(const Source& source, const ReadOptions& options);
Reader open_reader(const std::string& name, const Decoder& decoder, const ReadOptions& options);

/// What a file with time points where slices would be says, if they are read as slices.
inline constexpr const char* kTimesAsSlices =
    "its time points are read as slices. --each t or --frame keeps them apart";

/// The box that --crop takes of an image, or all of it. Throws UsageError if it leaves the image.
Box checked_crop(const ReadOptions& options, const Shape& whole);

/// The format to read a source as. Throws Error if there is none.
const Format& format_of_source(const Source& source);

inline constexpr i64 kMostChannels = 65535;
inline constexpr f64 kBeyondAnyDisk = 0x1p56;

/// The start of every header. Throws Error if the image is empty, or so large that sizes could overflow.
ImageInfo checked_info(const Shape& shape, i64 channels, DType dtype,
                       std::vector<std::string> (*names)(std::size_t) = picture_channel_names);

}  // namespace sumac::io
