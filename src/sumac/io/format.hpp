// The one table of file formats, and what each can store.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

struct ReadCodec;
struct WriteCodec;
struct ListCodec;

struct Format {
  /// For messages: "OpenEXR".
  std::string_view title;
  /// In lower case, without the dot. Each is also a name for --format, and the first is the usual one.
  std::vector<std::string_view> extensions;
  const ReadCodec* reader = nullptr;
  const WriteCodec* writer = nullptr;
  const ListCodec* lists = nullptr;

  bool reads_images() const { return reader != nullptr; }
  bool writes_images() const { return writer != nullptr; }
  bool writes_lists() const { return lists != nullptr; }
  /// PCD and PLY. They store points, and beside them any normals, colours and further channels.
  bool is_point_cloud() const;
  bool holds_volumes() const;
  /// Zarr, which is a folder.
  bool is_store() const;
  /// Whether files of it may follow one another in a pipe, as video tools take them.
  bool makes_streams() const;
};

std::span<const Format> all_formats();

/// The format that --format names, in any letter case. Throws UsageError unless it can be written.
const Format& format_named(std::string_view name);
/// The format that an output's extension names, in any letter case. Throws UsageError unless it can be written.
const Format& format_of_output(const std::filesystem::path& path);
/// Whether a batch takes this file from a directory: it is not hidden, not a text grid, and of a format that is read.
bool is_batch_input(const std::filesystem::path& path);

/// How long a name's extension is, with its dot. That of .nii.gz and the like counts whole, but that of .ome.tif not.
std::size_t extension_length(std::string_view path);
/// Whether it is a folder with Zarr's metadata, which stands for one file.
bool is_store(const std::filesystem::path& path);

struct TypeRequest {
  /// --dtype.
  std::optional<DType> dtype = {};
  /// Whether any input was wider than 8 bits. It decides between 8 and 16 bits in PNG, PGM and PPM.
  bool wide_input = false;
  /// Whether the samples name objects. They then take the widest type, and no format that alters them.
  bool labels = false;
};

/// The type that a result must be converted to before write_image() takes it. It never depends on the values.
/// Bool, f16 in NRRD and wide tables in EXR stay as they are, since the writer stores those itself.
/// Throws UsageError if the format cannot hold this shape, these channels, this table or the requested type.
DType stored_type(const Format& format, const ImageInfo& result, const TypeRequest& request);
/// A warning if the format will take a channel for another kind of alpha than its own file said; else empty.
std::string alpha_remark(const Format& format, const ImageInfo& result);
/// The channels that PCD and PLY store as a point's colour, in a byte each.
std::vector<std::size_t> cloud_colours(const ImageInfo& result);

}  // namespace sumac::io
