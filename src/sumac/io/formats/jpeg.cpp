// JPEG, through libjpeg-turbo. Its errors are thrown through it.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

// clang-format off: jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "sumac/io/codec.hpp"
#include "sumac/io/formats/exif.hpp"

namespace sumac::io {
namespace {

constexpr std::string_view kExifPrefix("Exif\0\0", 6);
constexpr int kExifMarker = JPEG_APP0 + 1;

[[noreturn]] void fail(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  throw Error("the JPEG data is cut short, damaged or of a rare kind ({}). Copy or export it again", message.data());
}

/// libjpeg only warns of missing or damaged data, and paints it grey. The quirks here are cameras', and cost no pixels.
void on_message(j_common_ptr state, int level) {
  constexpr std::array kHarmless = {JWRN_ADOBE_XFORM, JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL};
  if (level < 0 && std::ranges::count(kHarmless, state->err->msg_code) == 0) fail(state);
}

/// A compressor or decompressor that throws its errors.
template <class State>
struct Session {
  State state{};
  jpeg_error_mgr errors{};

  Session() {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = on_message;
  }
  ~Session() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
};

void read_header(jpeg_decompress_struct& jpeg, const Buffer& bytes) {
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, bytes.as<u8>(), bytes.size());
  jpeg_save_markers(&jpeg, kExifMarker, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
}

Geometry geometry_of(const jpeg_decompress_struct& jpeg) {
  Geometry geometry;
  // JFIF numbers its units one lower than TIFF does, and says 1:1 where it has nothing to say.
  if (jpeg.density_unit <= 2 && (jpeg.density_unit != 0 || jpeg.X_density != jpeg.Y_density)) {
    geometry.resolution =
        Resolution::checked(jpeg.X_density, jpeg.Y_density, static_cast<Resolution::Unit>(jpeg.density_unit + 1));
  }
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifPrefix)) geometry.orientation = exif_orientation(data.substr(kExifPrefix.size()));
  }
  return geometry;
}

Decoder open_jpeg(const Source& source, const ReadOptions& /*options*/) {
  Session<jpeg_decompress_struct> header;
  read_header(header.state, source.bytes);
  if (header.state.out_color_space == JCS_CMYK)
    throw Error("it is a CMYK JPEG, which has no single reading. Convert it to RGB");
  Decoder decoder;
  decoder.info =
      checked_info({header.state.image_width, header.state.image_height}, header.state.num_components, DType::U8);
  decoder.info.geometry = geometry_of(header.state);
  decoder.decode = [bytes = source.bytes, shape = decoder.info.shape](const ChannelList& channels) {
    Session<jpeg_decompress_struct> session;
    jpeg_decompress_struct& jpeg = session.state;
    read_header(jpeg, bytes);
    jpeg_start_decompress(&jpeg);
    const PlaneFiller filler(Layout::interleaved(shape, jpeg.output_components, DType::U8), shape, channels);
    const Buffer row = Buffer::allocate(shape.width * jpeg.output_components);
    for (i64 y = 0; y < shape.height; ++y) {
      auto* samples = row.as<JSAMPLE>();
      jpeg_read_scanlines(&jpeg, &samples, 1);
      filler.fill({y * shape.width, shape.width}, row.data());
    }
    jpeg_finish_decompress(&jpeg);
    return filler.planes();
  };
  return decoder;
}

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

void write_jpeg(Output& output, const Image& image, Compression compression) {
  const ImageInfo& info = image.info;
  Destination destination(output);
  Session<jpeg_compress_struct> session;
  jpeg_compress_struct& jpeg = session.state;
  jpeg_create_compress(&jpeg);
  jpeg.dest = &destination;
  jpeg.image_width = info.shape.width;
  jpeg.image_height = info.shape.height;
  jpeg.input_components = static_cast<int>(info.channels.size());
  jpeg.in_color_space = info.channels.size() == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  constexpr std::array kQualities = {100, 95, 80};
  jpeg_set_quality(&jpeg, kQualities.at(static_cast<std::size_t>(compression)), TRUE);
  if (compression == Compression::Small) {
    jpeg.optimize_coding = TRUE;
  } else {
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;  // Colour at full resolution.
  }
  if (info.geometry.resolution) set_resolution(jpeg, *info.geometry.resolution);
  jpeg_start_compress(&jpeg, TRUE);
  if (info.geometry.orientation.value_or(1) != 1) {
    const std::string exif = std::string(kExifPrefix) + exif_block(*info.geometry.orientation);
    jpeg_write_marker(&jpeg, kExifMarker, reinterpret_cast<const JOCTET*>(exif.data()), exif.size());
  }
  std::string row;
  for (i64 y = 0; y < info.shape.height; ++y) {
    interleave(image, {y * info.shape.width, info.shape.width}, row, {.white = true});
    auto* samples = reinterpret_cast<JSAMPLE*>(row.data());
    jpeg_write_scanlines(&jpeg, &samples, 1);
  }
  jpeg_finish_compress(&jpeg);
}

}  // namespace

const ImageCodec kJpeg = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with("\xff\xd8\xff"); },
    .open = open_jpeg,
    .write = write_jpeg,
    .types = {DType::U8},
    .channel_counts = {1, 3},
    .longest_side = JPEG_MAX_DIMENSION,
};

}  // namespace sumac::io
