// Writes NRRD files, and the frames that carry images through pipes.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "sumac/io/axes.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/nrrd/nrrd.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/raw_encoder.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// The axes of the file: channels if there are several, then x, y and perhaps z, and perhaps time.
class Axes {
 public:
  /// A single slice of a volume keeps its third axis, and with it its place in space.
  explicit Axes(const ImageInfo& info)
      : has_channels_(info.channels.size() > 1),
        has_time_(info.frames > 0),
        spatial_(info.depth_of_frame() > 1 || info.geometry.spacing.size() == 3 ? 3 : 2) {}

  std::size_t spatial() const { return spatial_; }
  std::size_t count() const { return spatial_ + (has_channels_ ? 1 : 0) + (has_time_ ? 1 : 0); }

  /// Without an entry of its own, time has that of the channels, which is then one for nothing.
  template <class Entry>
  std::string field(std::string_view name, std::string_view for_channels, const Entry& for_axis,
                    std::string_view for_time = {}) const {
    std::string line = fmt::format("{}:{}{}", name, has_channels_ ? " " : "", has_channels_ ? for_channels : "");
    for (std::size_t axis = 0; axis < spatial_; ++axis) line += fmt::format(" {}", for_axis(axis));
    if (has_time_) line += fmt::format(" {}", for_time.empty() ? for_channels : for_time);
    return line + '\n';
  }

  std::string numbers(std::string_view name, const std::vector<f64>& values) const {
    if (values.empty()) return {};
    return field(name, "nan", [&](std::size_t axis) { return axis < values.size() ? values[axis] : NAN; });
  }

 private:
  bool has_channels_;
  bool has_time_;
  std::size_t spatial_;
};

bool is_plain(std::string_view text) {
  return std::ranges::all_of(
      text, [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; });
}

std::string vector_text(const std::vector<f64>& vector) { return fmt::format("({})", join_numbers(vector, ",")); }

/// A quoted unit for each of `count` axes or coordinates. None if there are none that NRRD can spell.
std::vector<std::string> take_units(Geometry& geometry, std::size_t count) {
  std::vector<std::string> units = geometry.unit.empty() ? geometry.axis_units : std::vector(count, geometry.unit);
  if (units.size() != count || !std::ranges::all_of(units, is_plain)) return {};
  geometry.unit.clear();
  geometry.axis_units.clear();
  std::ranges::transform(units, units.begin(), json_text);
  return units;
}

std::string take_space_fields(const Axes& axes, Geometry& geometry) {
  const std::size_t dimension = geometry.directions.front().size();
  std::string lines = geometry.space.empty() ? fmt::format("space dimension: {}\n", dimension)
                                             : fmt::format("space: {}\n", geometry.space);
  lines +=
      axes.field("space directions", "none", [&](std::size_t axis) { return vector_text(geometry.directions[axis]); });
  if (!geometry.origin.empty()) lines += fmt::format("space origin: {}\n", vector_text(geometry.origin));
  if (const auto units = take_units(geometry, dimension); !units.empty())
    lines += fmt::format("space units: {}\n", join(units, " "));
  if (!geometry.measurement_frame.empty()) {
    lines += "measurement frame:";
    for (const std::vector<f64>& axis : geometry.measurement_frame)
      lines += ' ' + (axis.empty() ? "none" : vector_text(axis));
    lines += '\n';
  }
  geometry.origin.clear();
  geometry.directions.clear();
  geometry.space.clear();
  geometry.measurement_frame.clear();
  return lines;
}

/// Moves what NRRD has fields for out of `geometry`.
std::string take_geometry_fields(const Axes& axes, Geometry& geometry) {
  std::string lines;
  if (geometry.directions.size() == axes.spatial() && is_plain(geometry.space)) {
    lines = take_space_fields(axes, geometry);
  } else {
    lines = axes.numbers("spacings", geometry.spacing);
    // An origin that goes with directions is not along the axes.
    if (geometry.directions.empty()) lines += axes.numbers("axis mins", std::exchange(geometry.origin, {}));
    if (const auto units = take_units(geometry, axes.spatial()); !units.empty())
      lines += axes.field("units", "\"\"", [&](std::size_t axis) { return units[axis]; });
  }
  geometry.spacing.clear();
  if (const std::vector<std::string> centers = std::exchange(geometry.centers, {}); !centers.empty()) {
    lines += axes.field("centers", "???", [&](std::size_t axis) {
      return axis < centers.size() && (centers[axis] == "cell" || centers[axis] == "node") ? centers[axis] : "???";
    });
  }
  return lines;
}

std::string_view channel_kind(const std::vector<std::string>& names) {
  if (names == picture_channel_names(3)) return "RGB-color";
  return names == picture_channel_names(4) ? "RGBA-color" : "vector";
}

std::string in_quotes(std::string_view text) {
  std::ostringstream stream;
  stream << std::quoted(text);
  return stream.str();
}

/// A pipe may bring any attribute, but none may change how the samples are read.
bool only_describes(std::string_view line) {
  if (line.find_first_of("\r\n") != std::string_view::npos || line.starts_with("sumac.")) return false;
  return is_key_and_value(line) || std::ranges::count(kDescribingFields, line.substr(0, line.find(':'))) > 0;
}

/// Moves the attributes that came from a NRRD into its fields again.
std::string take_attributes(const Axes& axes, ImageInfo& info) {
  std::vector<Attribute>& attributes = info.meaning.attributes;
  const auto field = [&](std::string_view name, std::string_view for_channels, std::string_view for_space,
                         bool is_optional) {
    const auto entry = [&](char axis, std::string_view usual) {
      const std::string_view kept =
          find_attribute(attributes, kNrrdFormat, nrrd_axis_attribute(name, axis)).value_or(usual);
      const bool is_text = name == "labels";
      const bool is_kept = kept != usual && kept.find_first_of(is_text ? "\r\n" : kBlanks) == std::string_view::npos;
      is_optional &= !is_kept;
      return is_kept && is_text ? in_quotes(kept) : std::string(is_kept ? kept : usual);
    };
    const std::string line = axes.field(
        name, entry('c', for_channels), [&](std::size_t axis) { return entry("xyz"[axis], for_space); },
        name == "kinds" ? "time" : for_space);
    return is_optional ? "" : line;
  };
  std::string lines = field("kinds", channel_kind(info.channels), "domain", false) +
                      field("labels", "\"\"", "\"\"", true) + field("thicknesses", "nan", "nan", true);
  for (const Attribute& attribute : attributes) {
    if (attribute.format == kNrrdFormat && attribute.name == kNrrdLine && only_describes(attribute.value))
      lines += attribute.value + '\n';
  }
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.format == kNrrdFormat; });
  return lines;
}

DType file_type(DType type) {
  if (type == DType::F16) return DType::F32;
  return type == DType::Bool ? DType::U8 : type;
}

std::string header_of(ImageInfo info, std::string_view encoding, const FrameLabel* frame) {
  const Axes axes(info);
  const DType type = file_type(info.dtype);
  std::string header =
      fmt::format("NRRD0004\ntype: {}\ndimension: {}\n", split(nrrd_type_names(type), ',').front(), axes.count());
  header += axes.field(
      "sizes", std::to_string(info.channels.size()), [&](std::size_t axis) { return lengths_along("xyz", info)[axis]; },
      std::to_string(info.frames));
  header += take_attributes(axes, info);
  header += take_geometry_fields(axes, info.geometry);
  header += fmt::format("endian: little\nencoding: {}\n", encoding);

  Notes notes = Notes::describing(info);
  notes.set("dtype", name_of(info.dtype));
  if (frame != nullptr) {
    notes.add_for_pipe(info);
    if (!frame->name.empty()) notes.set("name", frame->name);
    if (frame->mirrored_folders > 0) notes.set(kMirroredFolders, std::to_string(frame->mirrored_folders));
    if (frame->in_batch)
      notes.set(kBatchFrameBytes, std::to_string(info.shape.pixels() * info.channels.size() * size_of(type)));
  }
  header += notes.text(":=");
  // A comment pads the header, so that a reader can use the samples where they lie.
  constexpr std::size_t kAlignment = 64;
  header += '#';
  return header.append((kAlignment - (header.size() + 2) % kAlignment) % kAlignment, ' ') + "\n\n";
}

Packing packing_of(const ImageInfo& info) { return {.type = info.dtype == DType::F16 ? DType::F32 : info.dtype}; }

class GzipEncoder : public Encoder {
 public:
  GzipEncoder(Output& output, const ImageInfo& info)
      : output_(output), packing_(packing_of(info)), pixels_(info.shape.pixels()) {
    output.write(header_of(info, "gzip", nullptr));
  }

  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    interleave(pixels, scratch, packing_);
    stream_.compress(scratch, piece.first == 0, piece.end() == pixels_, bytes);
  }

  void store(Band /*piece*/, std::string_view bytes) override { output_.write(stream_.join(bytes)); }
  void finish() override { output_.write(stream_.trailer()); }

 private:
  Output& output_;
  Packing packing_;
  i64 pixels_;
  DeflateStream stream_{Wrapper::Gzip, Compression::Small};
};

/// gzip takes many times as long as everything else in a command, so it is not the fast choice.
bool takes_gzip(Compression compression) { return compression == Compression::Small; }

Pieces nrrd_pieces(const ImageInfo& info, Compression compression) {
  const Pieces raw = RawEncoder::pieces(info, packing_of(info));
  if (!takes_gzip(compression)) return raw;
  return {.pixels = raw.pixels,
          .cut = Pieces::Cut::Fixed,
          .piece_bytes = 2 * most_deflated(raw.piece_bytes),
          .thread_bytes = compressor_bytes(compression)};
}

std::unique_ptr<Encoder> open_nrrd(Output& output, const ImageInfo& info, Compression compression) {
  if (takes_gzip(compression)) return std::make_unique<GzipEncoder>(output, info);
  return std::make_unique<RawEncoder>(output, header_of(info, "raw", nullptr), packing_of(info));
}

}  // namespace

const WriteCodec kNrrdWriter = {.pieces = nrrd_pieces, .open = open_nrrd, .holds_volumes = true};

std::unique_ptr<Encoder> open_frame_encoder(Output& output, const ImageInfo& info, const FrameLabel& label) {
  return std::make_unique<RawEncoder>(output, header_of(info, "raw", &label), packing_of(info));
}

void write_batch_end(Output& output, i64 failed_items) { output.write(fmt::format("{}{}\n", kBatchEnd, failed_items)); }

}  // namespace sumac::io
