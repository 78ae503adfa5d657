// What a format's writer provides to the table in format.cpp.
#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "sumac/io/bytes.hpp"
#include "sumac/io/packing.hpp"
#include "sumac/io/parallel.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::io {

/// How a format cuts an image into runs of pixels that threads encode apart, and the memory that this takes.
struct Pieces {
  enum class Cut {
    /// The bytes do not depend on the cuts, so a piece also ends where a band does.
    Anywhere,
    Fixed,
    /// Each slice starts a piece.
    FixedInSlice,
  };

  /// Of a whole piece.
  i64 pixels = 1;
  Cut cut = Cut::Anywhere;
  /// How many pixels before a fixed piece its encoding needs too. At most a layer.
  i64 overlap = 0;
  /// Whether the only plane is its own encoding, so that whole bands go straight to store().
  bool verbatim = false;
  /// Whether encoding a fixed piece takes no longer than copying it would.
  bool is_quick = false;

  /// The two strings of encode(), and what else it takes while it runs.
  u64 piece_bytes = 0;
  u64 thread_bytes = 0;
  /// What the encoder keeps.
  u64 writer_bytes = 0;
  /// What it would keep besides, if there is room, and otherwise puts in a scratch file.
  u64 spooled_bytes = 0;
};

/// How many rows make a piece, where it must be of whole rows.
inline i64 rows_in_piece(const Shape& shape, std::size_t pixel_size) {
  return std::min(items_in_band(shape.width * pixel_size), shape.height);
}

/// One file that is being written.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Replaces `bytes`. `pixels` are those of the piece, after any overlap. Threads call this at once, and beside
  /// store().
  virtual void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& scratch) const = 0;
  /// Gets the pieces in order.
  virtual void store(Band piece, std::string_view bytes) = 0;
  virtual void finish() {}
  /// Says before the first piece that there is room for Pieces::spooled_bytes.
  virtual void keep_in_memory() {}
};

template <class FormatEncoder>
std::unique_ptr<Encoder> open_encoder(Output& output, const ImageInfo& info, Compression compression) {
  return std::make_unique<FormatEncoder>(output, info, compression);
}

struct WriteCodec {
  Pieces (*pieces)(const ImageInfo& info, Compression compression);
  std::unique_ptr<Encoder> (*open)(Output& output, const ImageInfo& info, Compression compression);
  /// What `open` takes, besides bool. Empty for every type, and for any number of channels.
  std::vector<DType> types = {};
  std::vector<std::size_t> channel_counts = {};
  i64 longest_side = std::numeric_limits<i64>::max();
  bool holds_volumes = false;
  /// For u8 and u16.
  bool holds_colour_table = false;
  /// Whether `open` takes tables of any type.
  bool splits_tables = false;
  bool is_point_cloud = false;
  bool is_lossy = false;
  /// Says why the format cannot hold an image that passes the limits above; empty if it can.
  std::string (*objection)(const ImageInfo& info) = nullptr;
  /// What the format's readers take a channel for, where the writer has no say in that.
  Alpha (*implied_alpha)(const ImageInfo& info, std::size_t channel) = nullptr;
};

struct ListCodec {
  std::unique_ptr<ListWriter> (*open)(Output& output, const ListOptions& options);
};

extern const WriteCodec kPngWriter, kJpegWriter, kTiffWriter, kImagejWriter, kOmeWriter, kExrWriter, kNpyWriter,
    kNrrdWriter, kPgmWriter, kPpmWriter, kPnmWriter, kPfmWriter, kPcdWriter, kPlyWriter, kCsvWriter, kTsvWriter,
    kTxtWriter, kFitsWriter, kFitsGzipWriter, kFitsTileWriter, kNiftiWriter, kNiftiGzipWriter, kHdf5Writer, kNpzWriter;
/// These only say what a store holds. ZarrOutput writes it.
extern const WriteCodec kZarrWriter, kZarr2Writer;
extern const ListCodec kNpyList, kCsvList, kTsvList, kTxtList, kJsonLines;

/// Its pieces are those of a raw NRRD.
std::unique_ptr<Encoder> open_frame_encoder(Output& output, const ImageInfo& info, const FrameLabel& label);

}  // namespace sumac::io
