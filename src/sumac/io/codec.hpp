// What a format's file provides to the table in format.cpp. Its errors and warnings need not name the input.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sumac/io/layout.hpp"
#include "sumac/io/reader.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::io {

/// A file whose header has been read. Opening allocates nothing that grows with the size the header claims.
struct Decoder {
  /// With every channel of the file.
  ImageInfo info;
  /// Each channel's type, where they may differ; `info.dtype` is then unused.
  std::vector<DType> channel_types;
  /// What is read without --channels, if not everything.
  ChannelList usual_channels;
  /// The value that the file declares to be missing data.
  std::string nodata;

  /// Set if the samples lie uncompressed in the source. They are then cropped before they are touched.
  std::optional<Layout> layout;
  /// Otherwise, returns the planes of these channels, each in its own type.
  std::function<std::vector<Buffer>(const ChannelList&)> decode;
};

struct ImageCodec {
  /// Whether a file starts with the format's signature.
  bool (*recognises)(std::string_view bytes) = nullptr;
  Decoder (*open)(const Source& source, const ReadOptions& options) = nullptr;
  bool takes_part = false;
  bool takes_axes = false;

  void (*write)(Output& output, const Image& image, Compression compression) = nullptr;
  /// What `write` takes, besides bool. Empty for every type, and for any number of channels.
  std::vector<DType> types = {};
  std::vector<std::size_t> channel_counts = {};
  i64 longest_side = std::numeric_limits<i64>::max();
  bool holds_volumes = false;
  /// Whether `write` takes tables of any type.
  bool splits_tables = false;
  bool is_point_cloud = false;
  /// Says why the format cannot hold an image that passes the limits above; empty if it can.
  std::string (*objection)(const ImageInfo& info) = nullptr;
};

struct ListCodec {
  std::unique_ptr<ListWriter> (*open)(Output& output, const ListOptions& options);
};

extern const ImageCodec kPng, kJpeg, kTiff, kExr, kNpy, kNrrd, kDetachedNrrd, kPgm, kPpm, kPnm, kPbm, kPfm, kBmp, kTga,
    kHdr, kPcd, kPly, kCsvGrid, kTsvGrid, kTxtGrid;
extern const ListCodec kNpyList, kCsvList, kTsvList, kTxtList, kJsonLines;

/// The format to read a source as. Throws Error if there is none.
const Format& format_of_source(const Source& source);

inline constexpr i64 kMostChannels = 65535;

/// The start of every header. Throws Error if the image is empty, or so large that sizes could overflow.
ImageInfo checked_info(const Shape& shape, i64 channels, DType dtype,
                       std::vector<std::string> (*names)(std::size_t) = picture_channel_names);

/// Throws Error if an image of this size needs more than `max_memory`.
void require_memory(const Shape& shape, std::size_t channels, DType dtype, u64 max_memory);

/// Warns if the source goes on after the array that `decoder.layout` describes.
void warn_of_surplus(const Source& source, const Decoder& decoder, const Warn& warn);

}  // namespace sumac::io
