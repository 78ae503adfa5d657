// Writes images as NumPy's NPY.
#include "sumac/io/formats/npy/write.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sumac/io/axes.hpp"
#include "sumac/io/formats/npy/npy.hpp"
#include "sumac/io/raw_encoder.hpp"

namespace sumac::io {
namespace {

Pieces npy_pieces(const ImageInfo& info, Compression /*compression*/) { return RawEncoder::pieces(info); }

std::unique_ptr<Encoder> open_npy(Output& output, const ImageInfo& info, Compression /*compression*/) {
  return std::make_unique<RawEncoder>(output, npy_header(info));
}

}  // namespace

const WriteCodec kNpyWriter = {.pieces = npy_pieces, .open = open_npy, .holds_volumes = true};

std::string quoted_npy_type(DType type) {
  return fmt::format("'{}{}'", size_of(type) == 1 ? '|' : '<', npy_type_code(type));
}

std::string npy_header(const ImageInfo& info) {
  return npy_header(quoted_npy_type(info.dtype), lengths_along(numpy_axes_for(info), info));
}

std::string npy_header(std::string_view description, std::span<const i64> lengths) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kLongestInVersion1 = 65000;
  std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", description, lengths_text(lengths));
  const bool is_ascii = std::ranges::all_of(header, [](unsigned char letter) { return letter < 128; });
  const char version = is_ascii && header.size() <= kLongestInVersion1 ? '\1' : '\3';
  const std::string start = std::string(kNpyMagic) + version + '\0';
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  header.append(kAlignment - 1 - (start.size() + length_bytes + header.size()) % kAlignment, ' ') += '\n';
  return start + little_endian(header.size()).substr(0, length_bytes) + header;
}

}  // namespace sumac::io
