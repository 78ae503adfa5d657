// Writes JPEG, through libjpeg-turbo.
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/jpeg/markers.hpp"

namespace sumac::io {
namespace {

class Destination : public jpeg_destination_mgr {
 public:
  explicit Destination(Output& output) : jpeg_destination_mgr{}, output_(output) {
    init_destination = [](j_compress_ptr jpeg) { of(jpeg).flush(0); };
    term_destination = [](j_compress_ptr jpeg) { of(jpeg).flush(kSize - jpeg->dest->free_in_buffer); };
    empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      of(jpeg).flush(kSize);
      return TRUE;
    };
  }

 private:
  static constexpr std::size_t kSize = 1 << 16;

  static Destination& of(j_compress_ptr jpeg) { return *static_cast<Destination*>(jpeg->dest); }

  void flush(std::size_t size) {
    output_.write(buffer_.data(), size);
    next_output_byte = buffer_.data();
    free_in_buffer = kSize;
  }

  Output& output_;
  std::vector<JOCTET> buffer_ = std::vector<JOCTET>(kSize);
};

/// To fit its Huffman tables to an image, libjpeg first keeps every coefficient, in "virtual arrays" that it can only
/// hold in memory. These take their place, and keep only the rows in use there.
class SpooledCoefficients {
 public:
  void serve(jpeg_compress_struct& jpeg) {
    jpeg.client_data = this;
    jpeg.mem->request_virt_barray = request;
    jpeg.mem->access_virt_barray = access;
  }

 private:
  struct Array {
    JBLOCKARRAY window;
    std::size_t row_bytes;
    Band rows = {};
    bool is_changed = false;
    Spool spool = {};
  };

  static jvirt_barray_ptr request(j_common_ptr jpeg, int pool, boolean /*zeroed*/, JDIMENSION blocks_in_row,
                                  JDIMENSION /*rows*/, JDIMENSION rows_at_once) {
    std::deque<Array>& arrays = static_cast<SpooledCoefficients*>(jpeg->client_data)->arrays_;
    arrays.push_back(
        {jpeg->mem->alloc_barray(jpeg, pool, blocks_in_row, rows_at_once), blocks_in_row * sizeof(JBLOCK)});
    return reinterpret_cast<jvirt_barray_ptr>(&arrays.back());
  }

  /// The compressor fills all of the rows that it asks to write.
  static JBLOCKARRAY access(j_common_ptr /*jpeg*/, jvirt_barray_ptr handle, JDIMENSION first, JDIMENSION count,
                            boolean writes) {
    Array& array = *reinterpret_cast<Array*>(handle);
    if (array.rows == Band{first, count}) return array.window;
    for (i64 i = 0; array.is_changed && i < array.rows.count; ++i)
      array.spool.write_at((array.rows.first + i) * array.row_bytes, array.window[i], array.row_bytes);
    array.rows = {first, count};
    array.is_changed = writes != FALSE;
    for (i64 i = 0; !array.is_changed && i < count; ++i)
      array.spool.read_at((first + i) * array.row_bytes, array.window[i], array.row_bytes);
    return array.window;
  }

  std::deque<Array> arrays_;
};

void set_resolution(jpeg_compress_struct& jpeg, Resolution resolution) {
  // The fields are whole numbers, and most resolutions are whole in inches.
  constexpr f64 kCentimetresInInch = 2.54;
  if (resolution.unit == Resolution::Unit::Centimetre && std::fmod(resolution.x, 1) != 0) {
    resolution = {resolution.x * kCentimetresInInch, resolution.y * kCentimetresInInch, Resolution::Unit::Inch};
  }
  if (std::min(resolution.x, resolution.y) < 1 || std::max(resolution.x, resolution.y) > 0xffff) return;
  jpeg.density_unit = static_cast<int>(resolution.unit) - 1;
  jpeg.X_density = std::lround(resolution.x);
  jpeg.Y_density = std::lround(resolution.y);
}

Pieces jpeg_pieces(const ImageInfo& info, Compression compression) {
  // libjpeg keeps 16 rows of samples, and for small files as many of coefficients.
  constexpr std::size_t kBytesForSampleOfRow = 64;
  constexpr std::size_t kTableBytes = 200'000;
  const std::size_t channels = info.channels.size();
  const i64 pixels = rows_in_piece(info.shape, channels) * info.shape.width;
  return {.pixels = pixels,
          .piece_bytes = pixels * channels,
          .writer_bytes = kTableBytes + channels * (kBytesForSampleOfRow * info.shape.width +
                                                    (compression == Compression::Small ? Spool::kMostInMemory : 0))};
}

/// Threads only interleave: libjpeg takes the rows in order.
class JpegEncoder : public Encoder {
 public:
  JpegEncoder(Output& output, const ImageInfo& info, Compression compression) : destination_(output) {
    jpeg_compress_struct& jpeg = session_.state;
    jpeg_create_compress(&jpeg);
    jpeg.dest = &destination_;
    jpeg.image_width = info.shape.width;
    jpeg.image_height = info.shape.height;
    jpeg.input_components = static_cast<int>(info.channels.size());
    jpeg.in_color_space = info.channels.size() == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    constexpr std::array kQualities = {100, 95, 80};
    jpeg_set_quality(&jpeg, kQualities.at(static_cast<std::size_t>(compression)), TRUE);
    if (compression == Compression::Small) {
      jpeg.optimize_coding = TRUE;
      coefficients_.serve(jpeg);
    } else {
      jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;  // Colour at full resolution.
    }
    if (info.geometry.resolution) set_resolution(jpeg, *info.geometry.resolution);
    jpeg_start_compress(&jpeg, TRUE);
    write_markers(jpeg, info);
  }

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& /*scratch*/) const override {
    interleave(pixels, bytes, {.white = true});
  }

  void store(Band /*piece*/, std::string_view bytes) override {
    jpeg_compress_struct& jpeg = session_.state;
    const std::size_t row_bytes = std::size_t{jpeg.image_width} * jpeg.input_components;
    for (std::size_t at = 0; at < bytes.size(); at += row_bytes) {
      auto* row = reinterpret_cast<JSAMPLE*>(const_cast<char*>(&bytes[at]));
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
  }

  void finish() override { jpeg_finish_compress(&session_.state); }

 private:
  Destination destination_;
  SpooledCoefficients coefficients_;
  JpegSession<jpeg_compress_struct> session_;
};

}  // namespace

const WriteCodec kJpegWriter = {
    .pieces = jpeg_pieces,
    .open = open_encoder<JpegEncoder>,
    .types = {DType::U8},
    .channel_counts = {1, 3},
    .longest_side = JPEG_MAX_DIMENSION,
    .is_lossy = true,
};

}  // namespace sumac::io
