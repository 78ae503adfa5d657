#include "fuzz/compressed.hpp"

#include <ImfCompression.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "io/helpers.hpp"
#include "io/libraries.hpp"
#include "sumac/io/bytes.hpp"

namespace sumac::test {
namespace {

using io::big_endian;
using io::little_endian;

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
  if (bytes.starts_with("\x76\x2f\x31\x01")) return std::string(bytes);
  const u32 width = take_byte(bytes) % 32 + 1;
  const u32 kind = take_byte(bytes);
  const u32 channels = kind % 4 + 1;
  const DType type = std::array{DType::F16, DType::F32, DType::U32, DType::F16}.at(kind / 4 % 4);
  const std::size_t chunk_rows = kind / 16 % 2 == 0 ? 1 : 16;
  const std::size_t row_bytes = size_of(type) * width * channels;
  const std::size_t height = std::max<std::size_t>(bytes.size() / row_bytes, 1);
  // Sometimes the last chunk is too long.
  if (kind < 224) bytes = bytes.substr(0, height * row_bytes);

  std::string file = write_with_openexr(random_image({width, static_cast<i64>(height)}, channels, type),
                                        chunk_rows == 1 ? Imf::ZIPS_COMPRESSION : Imf::ZIP_COMPRESSION);
  // The library writes this attribute last, and the table of offsets follows.
  using namespace std::string_view_literals;
  constexpr std::string_view kHeaderEnd = "screenWindowWidth\0float\0\4\0\0\0\0\0\x80\x3f\0"sv;
  file.resize(file.find(kHeaderEnd) + kHeaderEnd.size());
  const std::size_t table_end = file.size() + sizeof(u64) * ((height + chunk_rows - 1) / chunk_rows);
  std::string chunks;
  for (std::size_t y = 0; y < height; y += chunk_rows) {
    const std::string_view raw = bytes.substr(y * row_bytes, y + chunk_rows < height ? chunk_rows * row_bytes : bytes.size());
    const std::string stream = deflated(raw);
    const std::string_view data = stream.size() < raw.size() ? stream : raw;
    file += little_endian(table_end + chunks.size()) + little_endian(0);
    chunks += (little_endian(y) + little_endian(data.size())).append(data);
  }
  return file + chunks;
}

}  // namespace sumac::test
