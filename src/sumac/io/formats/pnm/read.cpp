// Reads the Netpbm family: PBM, PGM and PPM, binary and plain, and PFM.
#include <algorithm>
#include <cmath>

#include "sumac/io/array.hpp"
#include "sumac/io/cursor.hpp"
#include "sumac/io/formats/pnm/pnm.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/records.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr u8 kWhite = 255;

u8 bitmap_sample(bool is_set, bool raw) { return raw ? static_cast<u8>(is_set) : is_set ? 0 : kWhite; }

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

Layout binary_layout(const ImageInfo& info, const Source& source, std::string_view rest, bool big_endian) {
  Layout layout = Layout::interleaved(info.shape, info.channels.size(), info.dtype);
  layout.offset = data_offset(source, rest, info.plane_bytes() * info.channels.size());
  layout.big_endian = big_endian;
  return layout;
}

class PlainSamples : public Records {
 public:
  /// `highest` is 0 for a bitmap, whose digits need no blanks between them.
  PlainSamples(const Source& source, std::string_view text, i64 total, i64 highest, bool raw)
      : Records(highest > kWhite ? 2 : 1), trail_(source), text_(text), total_(total), highest_(highest), raw_(raw) {}

  void read(std::byte* into, i64 count) override {
    for (i64 i = 0; i < count; ++i) {
      const i64 value = take_value();
      const auto sample = static_cast<u16>(highest_ == 0 ? bitmap_sample(value == 1, raw_) : value);
      into[i * size()] = static_cast<std::byte>(sample);
      if (size() == 2) into[2 * i + 1] = static_cast<std::byte>(sample >> 8U);
    }
  }

 private:
  i64 take_value() {
    skip_blanks_and_comments(text_);
    if (text_.empty()) throw Error("the file is cut short: it has {} of its {} samples", done_, total_);
    trail_.reach(text_);
    const std::string_view word = text_.substr(0, highest_ == 0 ? 1 : text_.find_first_of(" \t\r\n\v\f#"));
    text_.remove_prefix(word.size());
    const i64 value = parse_integer(word).value_or(-1);
    const i64 most = std::max<i64>(highest_, 1);
    if (value < 0 || value > most)
      throw Error("sample {} is {}, and not a whole number from 0 to {}", done_, excerpt(word), most);
    ++done_;
    return value;
  }

  Trail trail_;
  std::string_view text_;
  i64 total_;
  i64 highest_;
  bool raw_;
  i64 done_ = 0;
};

Decoding decode_bitmap(const Source& source, std::string_view rest, bool raw, const Request& request) {
  const i64 row_bytes = divide_up(request.whole.width, 8);
  const i64 offset = data_offset(source, rest, row_bytes * request.whole.height);
  require_bytes(source.bytes.size(), static_cast<f64>(offset + row_bytes * request.whole.height));
  const auto read = [=](const Box& box, Planes planes) {
    const Band columns{box.corner[0] % 8, box.shape.width};
    for_each_band(box.shape.height, items_in_band(box.shape.width), [&](Band rows) {
      Cursor cursor(source);
      std::vector<std::byte> bits(divide_up(columns.end(), 8));
      std::byte* sample = planes[0] + rows.first * box.shape.width;
      for (i64 y = rows.first; y < rows.end(); ++y) {
        cursor.seek(offset + (box.corner[1] + y) * row_bytes + box.corner[0] / 8);
        cursor.read(bits);
        for (i64 x = columns.first; x < columns.end(); ++x)
          *sample++ = std::byte{bitmap_sample(packed_sample(bits.data(), x, 1) == 1, raw)};
      }
    });
  };
  return {.access = Reader::Access::Direct,
          .working_bytes = source.resident_bytes() + thread_count() * row_bytes,
          .read = read};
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
  if (!is_bitmap && highest != kWhite && highest != 0xffff)
    keep_scale(decoder.info, kMaxval, static_cast<f64>(highest));
  if (kind >= '5') {
    set_final_array(decoder, source, binary_layout(decoder.info, source, rest, true), options.warn);
  } else if (kind == '4') {
    decoder.start = std::bind_front(decode_bitmap, source, rest, options.raw);
  } else {
    const i64 total = shape.pixels() * count;
    require_bytes(rest.size(), static_cast<f64>(total));
    const auto open = [=, raw = options.raw] {
      return std::make_unique<PlainSamples>(source, rest, total, highest, raw);
    };
    decoder.start = std::bind_front(decode_records, RecordSource{open, total, Trail::resident_bytes(source)},
                                    Layout::interleaved(shape, count, dtype));
  }
  return decoder;
}

/// Not if the header may end in two blanks, since only the size tells.
bool streams(std::string_view start) {
  const char kind = take_token(start)[1];
  for (int field = 0; field < 3; ++field) take_token(start);
  return kind >= '5' && !start.empty() && start.front() != '\r' && start.front() != '#';
}

Decoder open_pfm(const Source& source, const ReadOptions& options) {
  std::string_view rest = source.text();
  const bool colour = take_token(rest) == "PF";
  Decoder decoder;
  decoder.info = checked_info(take_shape(rest), colour ? 3 : 1, DType::F32);
  // The scale's sign gives the byte order. Its size is not applied, since samples are taken as stored.
  const f64 scale = parse_number(take_token(rest)).value_or(0);
  if (scale == 0 || !std::isfinite(scale)) throw Error("the header is damaged or cut short: it has no scale");
  if (std::abs(scale) != 1) keep_scale(decoder.info, kPfmScale, std::abs(scale));
  Layout layout = binary_layout(decoder.info, source, rest, scale > 0);
  layout.flip(1, decoder.info.shape.height);
  set_final_array(decoder, source, layout, options.warn);
  return decoder;
}

bool is_pnm(std::string_view bytes) { return starts_as(bytes, "123456"); }

}  // namespace

std::optional<u64> binary_pnm_bytes(std::string_view start) {
  std::string_view rest = start;
  const std::string_view magic = take_token(rest);
  const auto number = [&] { return parse_integer(take_token(rest)).value_or(0); };
  const i64 width = number();
  const i64 height = number();
  const i64 highest = magic == "P4" ? 1 : number();
  if (rest.empty()) return 0;
  constexpr i64 kLongestSide = 1 << 24;
  if (std::min({width, height, highest}) < 1 || std::max(width, height) > kLongestSide ||
      rest.find_first_of("\r#") == 0)
    return std::nullopt;
  const i64 row = magic == "P4" ? divide_up(width, 8) : width * (magic == "P6" ? 3 : 1) * (highest > kWhite ? 2 : 1);
  return start.size() - rest.size() + 1 + row * height;
}

const ReadCodec kPnmReader = {.recognises = is_pnm, .open = open_pnm, .streams = streams};
const ReadCodec kPfmReader = {
    .recognises = [](std::string_view bytes) { return starts_as(bytes, "fF"); },
    .open = open_pfm,
};

}  // namespace sumac::io
