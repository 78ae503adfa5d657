// Writes point clouds: PCD and PLY.
#include <fmt/core.h>
#include <lzf.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/point_cloud/fields.hpp"
#include "sumac/io/formats/point_cloud/write_lzf.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

DType file_type(DType type) { return type == DType::Bool ? DType::F32 : type; }

/// What PCD and PLY share: a point is its fields in turn. PCD packs a colour into four bytes, from blue upwards.
class CloudEncoder : public Encoder {
 public:
  /// It counts a colour as the channels that it is made of, which is never less.
  static Pieces pieces(const ImageInfo& info, Compression /*compression*/) {
    const std::size_t point = info.channels.size() * size_of(file_type(info.dtype));
    const i64 pixels = std::min(items_in_band(point), info.shape.pixels());
    return {.pixels = pixels,
            .piece_bytes = pixels * point,
            .thread_bytes = 3 * pixels * sizeof(f64),
            .writer_bytes = Output::kSeekingBytes};
  }

  void encode(Band piece, const Pixels& pixels, std::string& bytes, std::string& /*scratch*/) const override {
    if (!fields_.back().is_colour()) {
      Pixels ordered = pixels;
      for (std::size_t field = 0; field < fields_.size(); ++field)
        ordered.planes[field] = pixels.planes[fields_[field].channels.front()];
      return interleave(ordered, bytes, {.type = type_});
    }
    bytes.resize(piece.count * point_bytes());
    for (std::size_t field = 0; field < fields_.size(); ++field)
      place(field, samples_of(fields_[field], pixels).data(), piece.count, bytes);
  }

  void store(Band /*piece*/, std::string_view bytes) override { output_.write(bytes); }

 protected:
  CloudEncoder(Output& output, const ImageInfo& info, bool packs_colour)
      : output_(output), type_(file_type(info.dtype)), fields_(cloud_fields(info)), packs_colour_(packs_colour) {}

  i64 bytes_of_field(const CloudField& field) const {
    return static_cast<i64>(!field.is_colour() ? size_of(type_) : packs_colour_ ? sizeof(u32) : field.channels.size());
  }
  /// Only the last field can be a colour.
  i64 offset_of(std::size_t field) const { return static_cast<i64>(field * size_of(type_)); }
  i64 point_bytes() const { return offset_of(fields_.size() - 1) + bytes_of_field(fields_.back()); }

  Buffer samples_of(const CloudField& field, const Pixels& pixels) const {
    const i64 count = pixels.run.count;
    if (!field.is_colour()) return widen(pixels.plane(field.channels.front()), pixels.dtype, type_, count);
    const i64 size = bytes_of_field(field);
    Buffer colours = Buffer::allocate(count * size);
    std::fill_n(colours.data(), colours.size(), std::byte{0});
    for (std::size_t c = 0; c < field.channels.size(); ++c) {
      const Buffer levels = widen(pixels.plane(field.channels[c]), pixels.dtype, DType::F64, count);
      u8* bytes = colours.as<u8>() + (packs_colour_ ? kColourBytes.at(c) : static_cast<i64>(c));
      for (i64 i = 0; i < count; ++i)
        bytes[i * size] = static_cast<u8>(std::fmin(std::fmax(levels.as<f64>()[i], 0), 255));
    }
    return colours;
  }

  void place(std::size_t field, const std::byte* samples, i64 count, std::string& points) const {
    const i64 size = bytes_of_field(fields_[field]);
    const i64 unit = fields_[field].is_colour() ? 1 : size;
    for (i64 at = 0; at < size; at += unit)
      copy_samples(samples + at, size, bytes_of(points) + offset_of(field) + at, point_bytes(), count, unit);
  }

  /// PCL declares `rgb` as a float, and `rgba` as an integer.
  std::string pcd_header(const ImageInfo& info, std::string_view encoding) const {
    std::array<std::string, 4> lines;
    for (const CloudField& field : fields_) {
      lines[0] += ' ' + field.name;
      lines[1] += ' ' + std::to_string(bytes_of_field(field));
      lines[2] += field.channels.size() == 4 ? " U" : " F";
      lines[3] += " 1";
    }
    const std::vector<f64>& pose = info.geometry.sensor_pose;
    return fmt::format(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS{}\nSIZE{}\nTYPE{}\nCOUNT{}\nWIDTH {}\nHEIGHT {}\nVIEWPOINT {}\nPOINTS "
        "{}\nDATA {}\n",
        lines[0], lines[1], lines[2], lines[3], info.shape.width, info.shape.height,
        pose.size() == 7 ? join_numbers(pose, " ") : "0 0 0 1 0 0 0", info.shape.pixels(), encoding);
  }

  Output& output_;
  DType type_;
  std::vector<CloudField> fields_;
  bool packs_colour_;
};

class PcdEncoder : public CloudEncoder {
 public:
  PcdEncoder(Output& output, const ImageInfo& info) : CloudEncoder(output, info, true) {
    output.write(pcd_header(info, "binary"));
  }
};

/// The file has each field of all points together, so the pieces wait in a spool. LZF has no header and no end mark,
/// so each field of a piece is a block of its own.
class CompressedPcdEncoder : public CloudEncoder {
 public:
  CompressedPcdEncoder(Output& output, const ImageInfo& info) : CloudEncoder(output, info, true), info_(info) {}

  static Pieces pieces(const ImageInfo& info) {
    const std::size_t size = size_of(file_type(info.dtype));
    const i64 pixels = std::min(items_in_band(size), info.shape.pixels());
    const u64 block_bytes = most_lzf_bytes(pixels * size);
    const u64 blocks = info.channels.size() * divide_up(info.shape.pixels(), pixels);
    return {.pixels = pixels,
            .cut = Pieces::Cut::Fixed,
            .piece_bytes = (info.channels.size() + 1) * block_bytes,
            .thread_bytes = kLzfTableBytes + 4 * block_bytes,
            .writer_bytes = Spool::kMostInMemory + (info.channels.size() + 2) * block_bytes + 2 * blocks * sizeof(u64),
            .spooled_bytes = blocks * block_bytes};
  }

  void keep_in_memory() override { kept_ = Buffer::allocate(pieces(info_).spooled_bytes); }

  /// Each block follows its size.
  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    bytes.clear();
    for (const CloudField& field : fields_) {
      const Buffer samples = samples_of(field, pixels);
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
    const u64 raw_bytes = info_.shape.pixels() * point_bytes();
    if (starts_.back() >= raw_bytes) return write_uncompressed();
    output_.write(pcd_header(info_, "binary_compressed") + little_endian(starts_.back()) + little_endian(raw_bytes));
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
        const i64 count = lzf_decompress(compressed.data(), compressed.size(), samples.data(), samples.size()) /
                          bytes_of_field(fields_[field]);
        points.resize(count * point_bytes());
        place(field, bytes_of(samples), count, points);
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
  return compression == Compression::Small &&
         info.shape.pixels() * info.channels.size() * size_of(file_type(info.dtype)) <= UINT_MAX;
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
  PlyEncoder(Output& output, const ImageInfo& info, Compression /*compression*/) : CloudEncoder(output, info, false) {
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
  /// Whether a pixel has a point, and a normal if any do.
  template <class T>
  bool is_vertex(const char* point) const {
    for (std::size_t field = 0; field < needed_; ++field) {
      T value;
      std::memcpy(&value, point + field * sizeof value, sizeof value);
      if (!std::isfinite(value)) return false;
    }
    return true;
  }

  std::string header(i64 vertices) const {
    constexpr std::array kColours = {"red", "green", "blue", "alpha"};
    std::string text = fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", vertices);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const CloudField& field = fields_[i];
      if (field.is_colour()) {
        for (const char* name : std::span(kColours).first(field.channels.size()))
          text += fmt::format("property uchar {}\n", name);
      } else {
        text += fmt::format("property {} {}\n", type_ == DType::F32 ? "float" : "double",
                            i >= 3 && i < needed_ ? 'n' + fields_[i - 3].name : field.name);
      }
    }
    return text + "end_header\n";
  }

  /// The fields that a vertex cannot lack.
  std::size_t needed_ = fields_.size() >= 6 && fields_[3].name == "normal_x" && fields_[5].name == "normal_z" ? 6 : 3;
  std::size_t header_bytes_ = 0;
};

}  // namespace

const WriteCodec kPcdWriter = {.pieces = pcd_pieces,
                               .open = open_pcd,
                               .types = {DType::F32, DType::F64},
                               .is_point_cloud = true,
                               .objection = cloud_objection};
const WriteCodec kPlyWriter = {.pieces = CloudEncoder::pieces,
                               .open = open_encoder<PlyEncoder>,
                               .types = {DType::F32, DType::F64},
                               .holds_volumes = true,
                               .is_point_cloud = true,
                               .objection = cloud_objection};

}  // namespace sumac::io
