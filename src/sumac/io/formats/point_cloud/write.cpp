// Writes point clouds: PCD and PLY.
#include <fmt/core.h>
#include <lzf.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/point_cloud/write_lzf.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

/// The channels in the order x, y, z, then any normal and curvature; empty if the image is neither points nor normals.
std::vector<std::size_t> field_order(const std::vector<std::string>& names) {
  const auto ends_in_points = [&] {
    return std::ranges::equal(std::span(names).last(3), std::array{"P.X", "P.Y", "P.Z"});
  };
  if (names.size() == 3) return {0, 1, 2};
  if (names.size() == 6 && ends_in_points()) return {3, 4, 5, 0, 1, 2};
  if (names.size() == 7 && ends_in_points()) return {4, 5, 6, 0, 1, 2, 3};
  constexpr std::array kAfterPoints{"normal_x", "normal_y", "normal_z", "curvature"};
  if (names.size() > 7 || names.size() < 6 || !std::equal(names.begin() + 3, names.end(), kAfterPoints.begin()))
    return {};
  return names.size() == 6 ? std::vector<std::size_t>{0, 1, 2, 3, 4, 5} : std::vector<std::size_t>{0, 1, 2, 3, 4, 5, 6};
}

DType file_type(DType type) { return type == DType::Bool ? DType::F32 : type; }

/// What PCD and PLY share: a point is its channels in the order of the fields.
class CloudEncoder : public Encoder {
 public:
  static Pieces pieces(const ImageInfo& info, Compression /*compression*/) {
    const std::size_t point = info.channels.size() * size_of(file_type(info.dtype));
    const i64 pixels = std::min(items_in_band(point), info.shape.pixels());
    return {.pixels = pixels, .piece_bytes = pixels * point, .writer_bytes = Output::kSeekingBytes};
  }

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& /*scratch*/) const override {
    interleave(in_field_order(pixels), bytes, {.type = type_});
  }

  void store(Band /*piece*/, std::string_view bytes) override { output_.write(bytes); }

 protected:
  CloudEncoder(Output& output, const ImageInfo& info)
      : output_(output), type_(file_type(info.dtype)), fields_(field_order(info.channels)) {}

  Pixels in_field_order(const Pixels& pixels) const {
    Pixels ordered = pixels;
    for (std::size_t field = 0; field < fields_.size(); ++field) ordered.planes[field] = pixels.planes[fields_[field]];
    return ordered;
  }

  Output& output_;
  DType type_;
  std::vector<std::size_t> fields_;
};

std::string pcd_header(const ImageInfo& info, std::string_view encoding) {
  const std::vector<std::string> names = {"x", "y", "z", "normal_x", "normal_y", "normal_z", "curvature"};
  const auto for_each_field = [&](const std::string& entry) {
    return join(std::vector(info.channels.size(), entry), " ");
  };
  const std::vector<f64>& pose = info.geometry.sensor_pose;
  return fmt::format(
      "# .PCD v0.7\nVERSION 0.7\nFIELDS {}\nSIZE {}\nTYPE {}\nCOUNT {}\nWIDTH {}\nHEIGHT {}\nVIEWPOINT "
      "{}\nPOINTS {}\nDATA {}\n",
      join(std::span(names).first(info.channels.size()), " "),
      for_each_field(std::to_string(size_of(file_type(info.dtype)))), for_each_field("F"), for_each_field("1"),
      info.shape.width, info.shape.height, pose.size() == 7 ? join_numbers(pose, " ") : "0 0 0 1 0 0 0",
      info.shape.pixels(), encoding);
}

class PcdEncoder : public CloudEncoder {
 public:
  PcdEncoder(Output& output, const ImageInfo& info) : CloudEncoder(output, info) {
    output.write(pcd_header(info, "binary"));
  }
};

/// The file has each field of all points together, so the pieces wait in a spool. LZF has no header and no end mark,
/// so each field of a piece is a block of its own.
class CompressedPcdEncoder : public CloudEncoder {
 public:
  CompressedPcdEncoder(Output& output, const ImageInfo& info) : CloudEncoder(output, info), info_(info) {}

  static u64 raw_bytes(const ImageInfo& info) {
    return info.shape.pixels() * info.channels.size() * size_of(file_type(info.dtype));
  }

  static Pieces pieces(const ImageInfo& info) {
    const std::size_t size = size_of(file_type(info.dtype));
    const i64 pixels = std::min(items_in_band(size), info.shape.pixels());
    const u64 block_bytes = most_lzf_bytes(pixels * size);
    const u64 blocks = info.channels.size() * divide_up(info.shape.pixels(), pixels);
    return {.pixels = pixels,
            .cut = Pieces::Cut::Fixed,
            .piece_bytes = (info.channels.size() + 1) * block_bytes,
            .thread_bytes = kLzfTableBytes + block_bytes,
            .writer_bytes = Spool::kMostInMemory + (info.channels.size() + 2) * block_bytes + 2 * blocks * sizeof(u64),
            .spooled_bytes = blocks * block_bytes};
  }

  void keep_in_memory() override { kept_ = Buffer::allocate(pieces(info_).spooled_bytes); }

  /// Each block follows its size.
  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    bytes.clear();
    for (const std::size_t channel : fields_) {
      const Buffer samples = widen(pixels.plane(channel), pixels.dtype, type_, piece.count);
      compress_lzf({samples.as<char>(), samples.size()}, scratch);
      bytes.append(little_endian(scratch.size())).append(scratch);
    }
  }

  void store(Band /*piece*/, std::string_view bytes) override {
    while (!bytes.empty()) {
      const u32 size = little_endian_at(bytes, 0, sizeof size);
      if (kept_.size() > 0)
        std::memcpy(kept_.data() + starts_.back(), &bytes[sizeof size], size);
      else
        spool_.append(&bytes[sizeof size], size);
      starts_.push_back(starts_.back() + size);
      bytes.remove_prefix(sizeof size + size);
    }
  }

  void finish() override {
    if (starts_.back() >= raw_bytes(info_)) return write_uncompressed();
    output_.write(pcd_header(info_, "binary_compressed") + little_endian(starts_.back()) +
                  little_endian(raw_bytes(info_)));
    std::string room;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      for (std::size_t index = field; index + 1 < starts_.size(); index += fields_.size())
        output_.write(block(index, room));
    }
  }

 private:
  std::string_view block(std::size_t index, std::string& room) const {
    const std::size_t size = starts_[index + 1] - starts_[index];
    if (kept_.size() > 0) return {kept_.as<char>() + starts_[index], size};
    room.resize(size);
    spool_.read_at(starts_[index], room.data(), size);
    return room;
  }

  void write_uncompressed() {
    output_.write(pcd_header(info_, "binary"));
    const auto size = static_cast<i64>(size_of(type_));
    const i64 fields = std::ssize(fields_);
    const auto restore = [&](Band piece, std::string& points) {
      std::string samples(pieces(info_).pixels * size, '\0');
      std::string room;
      for (i64 field = 0; field < fields; ++field) {
        const std::string_view compressed = block(piece.first * fields + field, room);
        const i64 count = lzf_decompress(compressed.data(), compressed.size(), samples.data(), samples.size()) / size;
        points.resize(count * size * fields);
        copy_samples(bytes_of(samples), size, bytes_of(points) + field * size, size * fields, count, size);
      }
    };
    const i64 count = std::ssize(starts_) / fields;
    if (kept_.size() > 0)
      return encode_in_order(count, 1, restore, [&](std::string_view points) { output_.write(points); });
    std::string points;
    for (i64 piece = 0; piece < count; ++piece) {
      restore({piece, 1}, points);
      output_.write(points);
    }
  }

  ImageInfo info_;
  /// The blocks are in one of these.
  Buffer kept_;
  Spool spool_;
  /// Of each block, and then its end.
  std::vector<u64> starts_ = {0};
};

/// The sizes in a compressed file have 32 bits.
bool takes_lzf(const ImageInfo& info, Compression compression) {
  return compression == Compression::Small && CompressedPcdEncoder::raw_bytes(info) <= UINT_MAX;
}

Pieces pcd_pieces(const ImageInfo& info, Compression compression) {
  return takes_lzf(info, compression) ? CompressedPcdEncoder::pieces(info) : CloudEncoder::pieces(info, compression);
}

std::unique_ptr<Encoder> open_pcd(Output& output, const ImageInfo& info, Compression compression) {
  if (takes_lzf(info, compression)) return std::make_unique<CompressedPcdEncoder>(output, info);
  return std::make_unique<PcdEncoder>(output, info);
}

/// The header counts the vertices. It first counts every pixel, which mostly takes as many digits.
class PlyEncoder : public CloudEncoder {
 public:
  PlyEncoder(Output& output, const ImageInfo& info, Compression /*compression*/) : CloudEncoder(output, info) {
    output.allow_seeking();
    output.write(header(info.shape.pixels()));
    header_bytes_ = output.size();
  }

  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    CloudEncoder::encode(piece, pixels, bytes, scratch);
    const std::size_t size = point_bytes();
    std::size_t kept = 0;
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      if (!(type_ == DType::F32 ? is_vertex<f32>(&bytes[at]) : is_vertex<f64>(&bytes[at]))) continue;
      if (kept != at) std::memcpy(&bytes[kept], &bytes[at], size);
      kept += size;
    }
    bytes.resize(kept);
  }

  void finish() override {
    output_.replace_header(header_bytes_, header(static_cast<i64>((output_.size() - header_bytes_) / point_bytes())));
  }

 private:
  std::size_t point_bytes() const { return fields_.size() * size_of(type_); }

  /// Whether a pixel has a point, and a normal if any do.
  template <class T>
  bool is_vertex(const char* point) const {
    for (std::size_t field = 0; field < std::min<std::size_t>(fields_.size(), 6); ++field) {
      T value;
      std::memcpy(&value, point + field * sizeof value, sizeof value);
      if (!std::isfinite(value)) return false;
    }
    return true;
  }

  std::string header(i64 vertices) const {
    constexpr std::array kNames = {"x", "y", "z", "nx", "ny", "nz", "curvature"};
    std::string text = fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", vertices);
    for (const char* name : std::span(kNames).first(fields_.size()))
      text += fmt::format("property {} {}\n", type_ == DType::F32 ? "float" : "double", name);
    return text + "end_header\n";
  }

  std::size_t header_bytes_ = 0;
};

std::string objection(const ImageInfo& info) {
  if (!field_order(info.channels).empty()) return {};
  return fmt::format("the channels {}, only points X,Y,Z or the result of normals --points", some_of(info.channels));
}

}  // namespace

const WriteCodec kPcdWriter = {.pieces = pcd_pieces,
                               .open = open_pcd,
                               .types = {DType::F32, DType::F64},
                               .is_point_cloud = true,
                               .objection = objection};
const WriteCodec kPlyWriter = {.pieces = CloudEncoder::pieces,
                               .open = open_encoder<PlyEncoder>,
                               .types = {DType::F32, DType::F64},
                               .holds_volumes = true,
                               .is_point_cloud = true,
                               .objection = objection};

}  // namespace sumac::io
