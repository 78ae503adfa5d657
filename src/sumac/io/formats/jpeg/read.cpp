// Reads JPEG, through libjpeg-turbo.
#include "sumac/io/cursor.hpp"
#include "sumac/io/formats/exif.hpp"
#include "sumac/io/formats/jpeg/jpeg.hpp"
#include "sumac/io/records.hpp"

namespace sumac::io {
namespace {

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

/// Rows are skipped by reading them, since those that follow a jpeg_skip_scanlines() can come out wrong.
class JpegRows : public Records {
 public:
  JpegRows(const Source& source, i64 row_bytes) : Records(row_bytes), file_(source.text()), trail_(source) {
    read_header(session_.state, source.bytes);
    jpeg_start_decompress(&session_.state);
  }

  void read(std::byte* into, i64 count) override {
    for (i64 y = 0; y < count; ++y) {
      auto* samples = reinterpret_cast<JSAMPLE*>(into + y * size());
      jpeg_read_scanlines(&session_.state, &samples, 1);
      trail_.reach(file_.substr(file_.size() - session_.state.src->bytes_in_buffer));
    }
  }

  void finish(i64 left) override {
    skip(left);
    jpeg_finish_decompress(&session_.state);
  }

 private:
  std::string_view file_;
  Trail trail_;
  JpegSession<jpeg_decompress_struct> session_;
};

/// With several scans, the library reads the whole file and keeps every coefficient before it gives a row.
u64 working_bytes(jpeg_decompress_struct& jpeg, const Source& source) {
  constexpr u64 kRowsHeld = 48;
  const u64 rows = kRowsHeld * jpeg.image_width * jpeg.num_components;
  if (jpeg_has_multiple_scans(&jpeg) == FALSE) return rows + Trail::resident_bytes(source);
  u64 blocks = 0;
  for (const jpeg_component_info& component : std::span(jpeg.comp_info, jpeg.num_components))
    blocks += u64{component.width_in_blocks} * component.height_in_blocks;
  return rows + source.bytes.size() + blocks * sizeof(JBLOCK);
}

Decoder open_jpeg(const Source& source, const ReadOptions& /*options*/) {
  JpegSession<jpeg_decompress_struct> header;
  read_header(header.state, source.bytes);
  if (header.state.out_color_space == JCS_CMYK)
    throw Error("it is a CMYK JPEG, which has no single reading. Convert it to RGB");
  Decoder decoder;
  decoder.info =
      checked_info({header.state.image_width, header.state.image_height}, header.state.num_components, DType::U8);
  decoder.info.geometry = geometry_of(header.state);
  const Layout layout = Layout::interleaved(decoder.info.shape, decoder.info.channels.size(), DType::U8);
  const auto open = [source, layout] { return std::make_unique<JpegRows>(source, layout.steps[1]); };
  decoder.start = std::bind_front(
      decode_records, RecordSource{open, decoder.info.shape.height, working_bytes(header.state, source)}, layout);
  return decoder;
}

}  // namespace

const ReadCodec kJpegReader = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with("\xff\xd8\xff"); },
    .open = open_jpeg,
};

}  // namespace sumac::io
