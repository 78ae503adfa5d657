#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/buffer.hpp"
#include "sumac/core/dtype.hpp"
#include "sumac/core/geometry.hpp"
#include "sumac/core/meaning.hpp"
#include "sumac/core/shape.hpp"

namespace sumac {

/// What a reader of a stored table must know to take boxes out of it.
struct TableInfo {
  enum class Kind { Sums, Moments };

  Kind kind = Kind::Sums;
  bool padded = false;
  /// What was subtracted from each source channel of a moment table; empty if nothing was.
  std::vector<f64> origin;

  bool operator==(const TableInfo&) const = default;
};

/// How the input options changed an image from what its file holds. No file or pipe records it.
struct Reading {
  /// Where --crop began.
  Triple corner{};
  /// The file's own type, if missing samples made floats of it.
  std::optional<DType> type = {};

  auto operator<=>(const Reading&) const = default;
};

/// All that a file's header says: enough to plan the work before a pixel is decoded.
struct ImageInfo {
  /// The path, or what stands for it, in messages.
  std::string source;
  Shape shape;
  DType dtype = DType::U8;
  std::vector<std::string> channels;
  Geometry geometry;
  std::optional<TableInfo> table;
  Reading reading = {};
  /// Whether it came with sumac's notes, which would say if it were a table.
  bool is_noted = false;
  Meaning meaning = {};
  /// For a writer: if not 0, the slices are those of so many time points, one after another.
  i64 frames = 0;

  i64 depth_of_frame() const { return shape.depth / std::max<i64>(frames, 1); }
  DType type_in_file() const { return reading.type.value_or(dtype); }
  std::size_t plane_bytes() const { return static_cast<std::size_t>(shape.pixels()) * size_of(dtype); }
  bool operator==(const ImageInfo&) const = default;
};

/// One dense plane for each channel, in raster order. A plane need only be aligned to its sample size.
struct Image {
  ImageInfo info;
  std::vector<Buffer> planes;

  /// An image whose samples are not yet set.
  static Image allocate(ImageInfo info);
};

/// What remains true of a table when only some of its channels, or a box from `corner` on, are taken.
std::optional<TableInfo> table_of_part(const ImageInfo& whole, const ImageInfo& part, const Triple& corner);

/// For a format with one scale: takes it out of the meaning, if all channels have the same.
Scale take_shared_scale(ImageInfo& info);

/// Throws Error if both have an EXR data window, and these differ.
void require_same_window(const ImageInfo& a, const ImageInfo& b);

/// The start of a channel's name, up to and with its last dot; empty if it has none.
inline std::string_view layer_of(std::string_view channel) { return channel.substr(0, channel.rfind('.') + 1); }

/// Y / Y,A / R,G,B / R,G,B,A, and numbered names beyond four channels.
std::vector<std::string> picture_channel_names(std::size_t count);
/// c0, c1, ...
std::vector<std::string> numbered_channel_names(std::size_t count);

}  // namespace sumac
