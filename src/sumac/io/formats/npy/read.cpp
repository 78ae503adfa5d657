// Reads NumPy's NPY.
#include "sumac/io/formats/npy/read.hpp"

#include <algorithm>

#include "sumac/io/array.hpp"
#include "sumac/io/axes.hpp"
#include "sumac/io/decoder.hpp"
#include "sumac/io/formats/npy/npy.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// What follows `key` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const std::size_t found = header.find(fmt::format("{0}{1}{0}", quote, key));
    if (found != std::string_view::npos) return trim(header.substr(found + key.size() + 2), " \t\n:");
  }
  throw Error("the header is damaged: it has no {}", key);
}

DType parse_type(std::string_view description) {
  if (const std::optional<DType> type = parse_npy_type(description)) return *type;
  throw Error("its type is {}, and only bool, integers and floats of up to 64 bits are read. Convert it with astype()",
              excerpt(description));
}

std::vector<i64> parse_shape(std::string_view value) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == std::string_view::npos)
    throw Error("the header is damaged: its shape is no tuple");
  std::vector<i64> lengths;
  // Python 2 put an L after long integers.
  for (const std::string_view word : words(value.substr(1, end - 1), ", L"))
    lengths.push_back(integer_in(word, "shape"));
  return lengths;
}

constexpr std::size_t kLengthOffset = 8;

std::size_t header_offset(std::string_view file) {
  return kLengthOffset + (little_endian_at(file, kNpyMagic.size(), 1) == 1 ? 2 : 4);
}

std::string_view dictionary_of(std::string_view file) {
  require_bytes(file.size(), kLengthOffset + 4);
  const int version = static_cast<u8>(file[kNpyMagic.size()]);
  if (version < 1 || version > 3) throw Error("it is NPY version {}, and versions 1 to 3 are read", version);
  require_bytes(file.size(), static_cast<f64>(npy_header_bytes(file)));
  return file.substr(0, npy_header_bytes(file)).substr(header_offset(file));
}

Decoder open_npy(const Source& source, const ReadOptions& options) {
  const Array array = npy_array(source.text(), options);
  Decoder decoder = array.decoder();
  set_final_array(decoder, source, array.layout, options.warn);
  return decoder;
}

}  // namespace

std::size_t npy_header_bytes(std::string_view file) {
  return header_offset(file) + little_endian_at(file, kLengthOffset, header_offset(file) - kLengthOffset);
}

std::vector<i64> npy_lengths(std::string_view file) {
  const std::string_view header = dictionary_of(file);
  std::string_view description = value_of(header, "descr");
  return parse_npy_type(take_word(description, "'\"")) ? parse_shape(value_of(header, "shape")) : std::vector<i64>();
}

Array npy_array(std::string_view file, const ReadOptions& options) {
  const std::string_view header = dictionary_of(file);
  std::string_view description = value_of(header, "descr");
  if (description.starts_with('[')) throw Error("it is a structured array, which is a list and not an image");
  description = take_word(description, "'\"");
  std::vector<i64> lengths = parse_shape(value_of(header, "shape"));
  if (!options.axes.empty()) require_axes(options.axes, lengths);
  std::string letters = options.axes.empty() ? implied_numpy_axes(lengths, options.warn) : options.axes;
  const std::string_view fortran_order = value_of(header, "fortran_order");
  if (fortran_order.starts_with("True")) {
    std::ranges::reverse(lengths);
    std::ranges::reverse(letters);
  } else if (!fortran_order.starts_with("False")) {
    throw Error("the header is damaged: its fortran_order is neither True nor False");
  }

  Array array = dense_array(lengths, letters, parse_type(description));
  array.layout.offset = static_cast<i64>(npy_header_bytes(file));
  array.layout.big_endian = description.starts_with('>');
  return array;
}

const ReadCodec kNpyReader = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with(kNpyMagic); },
    .open = open_npy,
    .takes_axes = true,
    .streams = [](std::string_view start) { return npy_header_bytes(start) <= start.size(); },
};

}  // namespace sumac::io
