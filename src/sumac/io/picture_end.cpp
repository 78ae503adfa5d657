#include "sumac/io/picture_end.hpp"

#include "sumac/io/bytes.hpp"
#include "sumac/io/formats/png/png.hpp"
#include "sumac/io/formats/pnm/pnm.hpp"

namespace sumac::io {

bool starts_picture(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 2);
  return start == kPngSignature.substr(0, 2) || start == "P4" || start == "P5" || start == "P6";
}

std::optional<u64> PictureEnd::next_run(std::string_view ahead) {
  if (ahead.size() < 2) return 0;
  if (!is_in_png_ && ahead.starts_with('P')) {
    const std::optional<u64> size = starts_picture(ahead) ? binary_pnm_bytes(ahead) : std::nullopt;
    is_reached_ = size > 0;
    return size;
  }
  // The signature is as long as a chunk's size and type.
  if (ahead.size() < kPngSignature.size()) return 0;
  if (!is_in_png_) {
    is_in_png_ = ahead.starts_with(kPngSignature);
    return is_in_png_ ? std::optional(kPngSignature.size()) : std::nullopt;
  }
  constexpr u64 kChunkFraming = 12;
  is_reached_ = ahead.substr(4, 4) == "IEND";
  return kChunkFraming + big_endian_at(ahead, 0, 4);
}

}  // namespace sumac::io
