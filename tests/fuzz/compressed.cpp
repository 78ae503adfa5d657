#include "fuzz/compressed.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "io/helpers.hpp"
#include "io/libraries.hpp"
#include "sumac/io/bytes.hpp"

namespace sumac::test {
namespace {

using io::big_endian;

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";

u8 take_byte(std::string_view& bytes) {
  const u8 byte = io::big_endian_at(bytes, 0, 1);
  bytes.remove_prefix(bytes.empty() ? 0 : 1);
  return byte;
}

std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return stream.substr(0, size);
}

std::string png_chunk(std::string_view type_and_data) {
  const u32 sum = crc32(0, reinterpret_cast<const Bytef*>(type_and_data.data()), type_and_data.size());
  return big_endian(type_and_data.size() - 4).append(type_and_data) + big_endian(sum);
}

std::string with_png_checksums(std::string_view bytes) {
  constexpr std::size_t kFraming = 12;
  std::string file(bytes);
  for (std::size_t at = kPngSignature.size(); at + kFraming + io::big_endian_at(bytes, at, 4) <= bytes.size();) {
    const std::string chunk = png_chunk(bytes.substr(at + 4, std::size_t{4} + io::big_endian_at(bytes, at, 4)));
    file.replace(at, chunk.size(), chunk);
    at += chunk.size();
  }
  return file;
}

}  // namespace

std::string png_from(std::string_view bytes) {
  if (bytes.starts_with(kPngSignature)) return with_png_checksums(bytes);
  constexpr std::array<char, 4> kColourTypes = {0, 4, 2, 6};
  constexpr int kFilters = 5;
  const u32 width = take_byte(bytes) % 64 + 1;
  const u32 kind = take_byte(bytes);
  const u32 channels = kind % 4 + 1;
  const u32 sample_bytes = kind / 4 % 2 + 1;
  const u32 stride = 1 + width * channels * sample_bytes;
  std::string rows(bytes.substr(0, bytes.size() / stride * stride));
  for (std::size_t at = 0; at < rows.size(); at += stride) {
    if (rows[at] != '\xff') rows[at] = static_cast<char>(static_cast<u8>(rows[at]) % kFilters);
  }
  const std::string stream = deflated(rows);
  const std::size_t cut = std::min<std::size_t>(kind / 8, stream.size());
  return std::string(kPngSignature) +
         png_chunk("IHDR" + big_endian(width) + big_endian(rows.size() / stride) + static_cast<char>(8 * sample_bytes) +
                   kColourTypes.at(channels - 1) + std::string(3, '\0')) +
         png_chunk("IDAT" + stream.substr(0, cut)) + png_chunk("IDAT" + stream.substr(cut)) + png_chunk("IEND");
}

std::string exr_from(std::string_view bytes) {
  const u32 width = take_byte(bytes) % 32 + 1;
  const u32 kind = take_byte(bytes);
  const u32 channels = kind % 4 + 1;
  const DType type = std::array{DType::F16, DType::F32, DType::U32, DType::F16}.at(kind / 4 % 4);
  const std::size_t height = std::max<std::size_t>(bytes.size() / (size_of(type) * width * channels), 1);
  const Image image = random_image({width, static_cast<i64>(height)}, channels, type);
  for (const Buffer& plane : image.planes) bytes.remove_prefix(bytes.copy(plane.as<char>(), plane.size()));
  return write_with_openexr(image, kind / 16 % 2 == 1, static_cast<int>(kind / 32) - 4);
}

}  // namespace sumac::test
