#include "sumac/io/formats/exif.hpp"

#include <algorithm>

#include "sumac/io/bytes.hpp"

namespace sumac::io {
namespace {

u32 number_at(std::string_view block, std::size_t offset, std::size_t size) {
  return (block.starts_with("MM") ? big_endian_at : little_endian_at)(block, offset, size);
}

/// Where the first directory has this tag. Its count follows at 4, and its value or their offset at 8.
std::optional<std::size_t> find_entry(std::string_view block, u32 tag) {
  constexpr std::size_t kEntryBytes = 12;
  const std::size_t directory = number_at(block, 4, 4);
  for (std::size_t i = 0; i < number_at(block, directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (number_at(block, entry, 2) == tag) return entry;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> exif_orientation(std::string_view exif) {
  constexpr u32 kOrientationTag = 274;
  const std::optional<std::size_t> entry = find_entry(exif, kOrientationTag);
  const u32 value = entry ? number_at(exif, *entry + 8, 2) : 0;
  return value >= 1 && value <= 8 ? std::optional<int>(value) : std::nullopt;
}

i64 mpo_pictures(std::string_view index) {
  constexpr u32 kPicturesTag = 0xb002;
  constexpr std::size_t kPictureBytes = 16;
  constexpr u32 kPreviewClass = 1;
  const std::optional<std::size_t> entry = find_entry(index, kPicturesTag);
  if (!entry) return 1;
  const std::size_t first = number_at(index, *entry + 8, 4);
  const std::size_t end = std::min(first + number_at(index, *entry + 4, 4), index.size());
  i64 pictures = 0;
  for (std::size_t at = first; at + kPictureBytes <= end; at += kPictureBytes)
    pictures += (number_at(index, at, 4) >> 16U & 0xffU) == kPreviewClass ? 0 : 1;
  return pictures;
}

std::string exif_block(int orientation) {
  using namespace std::string_literals;
  // The header, then a directory of one entry: tag 274, which is one short.
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + static_cast<char>(orientation) + "\0\0\0\0\0\0"s;
}

}  // namespace sumac::io
