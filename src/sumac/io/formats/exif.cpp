#include "sumac/io/formats/exif.hpp"

#include "sumac/io/bytes.hpp"

namespace sumac::io {

std::optional<int> exif_orientation(std::string_view exif) {
  constexpr u32 kOrientationTag = 274;
  constexpr std::size_t kEntryBytes = 12;
  const auto number = exif.starts_with("MM") ? big_endian_at : little_endian_at;
  const std::size_t directory = number(exif, 4, 4);
  for (std::size_t i = 0; i < number(exif, directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    const u32 value = number(exif, entry + 8, 2);
    if (number(exif, entry, 2) == kOrientationTag && value >= 1 && value <= 8) return value;
  }
  return std::nullopt;
}

std::string exif_block(int orientation) {
  using namespace std::string_literals;
  // The header, then a directory of one entry: tag 274, which is one short.
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + static_cast<char>(orientation) + "\0\0\0\0\0\0"s;
}

}  // namespace sumac::io
