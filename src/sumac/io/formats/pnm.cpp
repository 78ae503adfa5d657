// The Netpbm family: PBM, PGM and PPM, binary and plain, and PFM.
#include <algorithm>
#include <cmath>

#include "sumac/io/codec.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

constexpr u8 kWhite = 255;

void skip_blanks_and_comments(std::string_view& text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    if (!text.starts_with('#')) return;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
}

std::string_view take_token(std::string_view& text) {
  skip_blanks_and_comments(text);
  return take_word(text, " \t\r\n\v\f#");
}

/// The magic number must be followed by a width, since a text grid's title may start with "P1" too.
bool starts_as(std::string_view bytes, std::string_view kinds) {
  const std::string_view magic = bytes.starts_with('P') ? take_token(bytes) : "";
  return magic.size() == 2 && kinds.find(magic[1]) != std::string_view::npos && parse_integer(take_token(bytes));
}

Shape take_shape(std::string_view& text) {
  const i64 width = integer_in(take_token(text), "width");
  return {width, integer_in(take_token(text), "height")};
}

/// One blank ends the header. Windows programs write two, which shows when the file is one byte too long.
i64 data_offset(const Source& source, std::string_view rest, std::size_t data_bytes) {
  if (rest.starts_with('#')) rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
  return std::ssize(source.text()) - std::ssize(rest) +
         (rest.starts_with("\r\n") && rest.size() == data_bytes + 2 ? 2 : 1);
}

void set_binary_layout(Decoder& decoder, const Source& source, std::string_view rest, bool big_endian) {
  const ImageInfo& info = decoder.info;
  decoder.layout = Layout::interleaved(info.shape, info.channels.size(), info.dtype);
  decoder.layout->offset = data_offset(source, rest, info.plane_bytes() * info.channels.size());
  decoder.layout->big_endian = big_endian;
}

/// `highest` is 0 for a bitmap, whose digits need no blanks between them.
Buffer parse_plain(std::string_view text, i64 count, DType dtype, i64 highest) {
  require_bytes(text.size(), static_cast<f64>(count));
  Buffer samples = Buffer::allocate(count * size_of(dtype));
  for (i64 i = 0; i < count; ++i) {
    skip_blanks_and_comments(text);
    if (text.empty()) throw Error("the file is cut short: it has {} of its {} samples", i, count);
    const std::string_view word = text.substr(0, highest == 0 ? 1 : text.find_first_of(" \t\r\n\v\f#"));
    text.remove_prefix(word.size());
    const i64 value = parse_integer(word).value_or(-1);
    if (value < 0 || value > std::max<i64>(highest, 1)) {
      throw Error("sample {} is {}, and not a whole number from 0 to {}", i, excerpt(word), std::max<i64>(highest, 1));
    }
    if (dtype == DType::U16) samples.as<u16>()[i] = value;
    if (dtype == DType::U8) samples.as<u8>()[i] = highest == 0 ? (1 - value) * kWhite : value;
  }
  return samples;
}

Buffer unpack_bitmap(const Source& source, std::string_view rest, const Shape& shape) {
  const i64 row_bytes = (shape.width + 7) / 8;
  const i64 offset = data_offset(source, rest, row_bytes * shape.height);
  require_bytes(source.bytes.size(), static_cast<f64>(offset + row_bytes * shape.height));
  Buffer samples = Buffer::allocate(shape.pixels());
  for (i64 y = 0; y < shape.height; ++y) {
    const std::byte* row = source.bytes.data() + offset + y * row_bytes;
    for (i64 x = 0; x < shape.width; ++x)
      samples.as<u8>()[y * shape.width + x] = packed_sample(row, x, 1) == 1 ? 0 : kWhite;
  }
  return samples;
}

Decoder open_pnm(const Source& source, const ReadOptions& options) {
  std::string_view rest = source.text();
  const char kind = take_token(rest)[1];
  const Shape shape = take_shape(rest);
  const bool is_bitmap = kind == '1' || kind == '4';
  const i64 highest = is_bitmap ? 0 : integer_in(take_token(rest), "maxval");
  if (!is_bitmap && (highest < 1 || highest > 0xffff)) throw Error("the header is damaged: its maxval is {}", highest);
  const DType dtype = highest > kWhite ? DType::U16 : DType::U8;
  const i64 count = kind == '3' || kind == '6' ? 3 : 1;
  Decoder decoder;
  decoder.info = checked_info(shape, count, dtype);
  if (kind >= '5') {
    set_binary_layout(decoder, source, rest, true);
    warn_of_surplus(source, decoder, options.warn);
    return decoder;
  }
  decoder.decode = [=](const ChannelList& channels) {
    const Buffer samples =
        kind == '4' ? unpack_bitmap(source, rest, shape) : parse_plain(rest, shape.pixels() * count, dtype, highest);
    return gather(samples, Layout::interleaved(shape, count, dtype), shape, channels);
  };
  return decoder;
}

Decoder open_pfm(const Source& source, const ReadOptions& options) {
  std::string_view rest = source.text();
  const bool colour = take_token(rest) == "PF";
  Decoder decoder;
  decoder.info = checked_info(take_shape(rest), colour ? 3 : 1, DType::F32);
  // The scale's sign gives the byte order. Its size is not applied, since samples are taken as stored.
  const f64 scale = parse_number(take_token(rest)).value_or(0);
  if (scale == 0 || !std::isfinite(scale)) throw Error("the header is damaged or cut short: it has no scale");
  set_binary_layout(decoder, source, rest, scale > 0);
  decoder.layout->flip(1, decoder.info.shape.height);
  warn_of_surplus(source, decoder, options.warn);
  return decoder;
}

void write_pnm(Output& output, const Image& image, Compression /*compression*/) {
  const ImageInfo& info = image.info;
  output.write(fmt::format("P{}\n{} {}\n{}\n", info.channels.size() == 1 ? 5 : 6, info.shape.width, info.shape.height,
                           info.dtype == DType::U16 ? 0xffff : kWhite));
  write_interleaved(output, image, {.big_endian = true, .white = true});
}

void write_pfm(Output& output, const Image& stored, Compression /*compression*/) {
  const Image image = widen(stored, DType::F32);
  const i64 width = image.info.shape.width;
  const i64 height = image.info.shape.height;
  output.write(fmt::format("P{}\n{} {}\n-1.0\n", image.planes.size() == 1 ? 'f' : 'F', width, height));
  const auto encode = [&](Band rows, std::string& bytes) {
    std::string row;
    bytes.clear();
    for (i64 y = rows.first; y < rows.end(); ++y) {
      interleave(image, {(height - 1 - y) * width, width}, row);
      bytes += row;
    }
  };
  encode_in_order(height, items_in_band(width * pixel_bytes(image.info)), encode,
                  [&](std::string_view bytes) { output.write(bytes); });
}

bool is_pnm(std::string_view bytes) { return starts_as(bytes, "123456"); }

ImageCodec pnm_codec(std::vector<std::size_t> channel_counts) {
  return {.recognises = is_pnm,
          .open = open_pnm,
          .write = write_pnm,
          .types = {DType::U8, DType::U16},
          .channel_counts = std::move(channel_counts)};
}

}  // namespace

const ImageCodec kPgm = pnm_codec({1});
const ImageCodec kPpm = pnm_codec({3});
const ImageCodec kPnm = pnm_codec({1, 3});
const ImageCodec kPbm = {.recognises = is_pnm, .open = open_pnm};
const ImageCodec kPfm = {
    .recognises = [](std::string_view bytes) { return starts_as(bytes, "fF"); },
    .open = open_pfm,
    .write = write_pfm,
    .types = {DType::F32},
    .channel_counts = {1, 3},
};

}  // namespace sumac::io
