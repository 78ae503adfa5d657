// Reads JPEG, through libjpeg-turbo.
#include "sumac/io/cursor.hpp"
#include "sumac/io/formats/jpeg/markers.hpp"
#include "sumac/io/records.hpp"

namespace sumac::io {
namespace {

void read_header(jpeg_decompress_struct& jpeg, const Buffer& bytes) {
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, bytes.as<u8>(), bytes.size());
  save_markers(jpeg);
  jpeg_read_header(&jpeg, TRUE);
}

std::optional<Resolution> resolution_of(const jpeg_decompress_struct& jpeg) {
  // JFIF numbers its units one lower than TIFF does, and says 1:1 where it has nothing to say.
  if (jpeg.density_unit > 2 || (jpeg.density_unit == 0 && jpeg.X_density == jpeg.Y_density)) return std::nullopt;
  return Resolution::checked(jpeg.X_density, jpeg.Y_density, static_cast<Resolution::Unit>(jpeg.density_unit + 1));
}

/// Whether a file of several scans, all of which have been read, gave every bit of every coefficient.
bool has_every_scan(const jpeg_decompress_struct& jpeg) {
  for (int c = 0; c < jpeg.num_components; ++c) {
    if (jpeg.comp_info[c].quant_table == nullptr) return false;
    if (jpeg.coef_bits != nullptr && std::ranges::count(jpeg.coef_bits[c], 0) < DCTSIZE2) return false;
  }
  return true;
}

/// Rows are skipped by reading them, since those that follow a jpeg_skip_scanlines() can come out wrong.
class JpegRows : public Records {
 public:
  JpegRows(const Source& source, i64 row_bytes, Warn warn)
      : Records(row_bytes), file_(source.text()), trail_(source), warn_(std::move(warn)) {
    jpeg_decompress_struct& jpeg = session_.state;
    read_header(jpeg, source.bytes);
    // The library reads ahead, so the file's end is no fault yet. It says when Huffman codes are missing, but cannot
    // tell that of arithmetic ones.
    jpeg.client_data = this;
    session_.errors.emit_message = [](j_common_ptr state, int level) {
      JpegRows& rows = *static_cast<JpegRows*>(state->client_data);
      if (state->err->msg_code != JWRN_JPEG_EOF || rows.session_.state.arith_code == TRUE)
        return on_jpeg_message(state, level);
      rows.lacks_end_ = true;
    };
    jpeg_start_decompress(&jpeg);
    if (lacks_end_ && !has_every_scan(jpeg))
      throw Error("the file is cut short: it lacks its last scans. Copy or export it again");
  }

  void read(std::byte* into, i64 count) override {
    for (i64 y = 0; y < count; ++y) {
      auto* samples = reinterpret_cast<JSAMPLE*>(into + y * size());
      jpeg_read_scanlines(&session_.state, &samples, 1);
      if (!lacks_end_) trail_.reach(file_.substr(file_.size() - session_.state.src->bytes_in_buffer));
    }
  }

  void finish(i64 left) override {
    skip(left);
    try {
      jpeg_finish_decompress(&session_.state);
    } catch (const Error&) {
      lacks_end_ = true;  // Every row has come, so only what follows them is wrong.
    }
    if (lacks_end_) warn_("its end marker is missing. Every row is read, but check the last ones");
  }

 private:
  std::string_view file_;
  Trail trail_;
  Warn warn_;
  bool lacks_end_ = false;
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

Decoder open_jpeg(const Source& source, const ReadOptions& options) {
  JpegSession<jpeg_decompress_struct> header;
  read_header(header.state, source.bytes);
  if (header.state.out_color_space == JCS_CMYK) throw Error("it is a CMYK JPEG, which is not read. Convert it to RGB");
  Decoder decoder;
  decoder.info =
      checked_info({header.state.image_width, header.state.image_height}, header.state.num_components, DType::U8);
  decoder.info.geometry.resolution = resolution_of(header.state);
  read_markers(header.state, decoder.info, options.warn);
  const Layout layout = Layout::interleaved(decoder.info.shape, decoder.info.channels.size(), DType::U8);
  const Warn warn_once = [warn = options.warn, said = std::make_shared<bool>()](const std::string& remark) {
    if (!std::exchange(*said, true)) warn(remark);
  };
  const auto open = [source, layout, warn_once] {
    return std::make_unique<JpegRows>(source, layout.steps[1], warn_once);
  };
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
