#include "sumac/io/deflate.hpp"

#include <libdeflate.h>

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <cstring>
#include <memory>
#include <new>

#include "sumac/io/bytes.hpp"
#include "sumac/io/run_deflate.hpp"

namespace sumac::io {
namespace {

/// libdeflate is the faster library, but only zlib can end on a byte boundary without ending the stream.
void append_deflated(std::string_view bytes, Compression compression, bool last, std::string& compressed) {
  constexpr int kRawWindow = -15;
  constexpr int kMemoryLevel = 8;
  constexpr std::size_t kStep = std::size_t{1} << 30U;  // zlib counts in 32 bits.
  const int level = compression == Compression::None ? 0 : compression == Compression::Fast ? 1 : 7;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, kRawWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> guard(&stream, deflateEnd);
  std::array<char, 1 << 15> block;
  do {
    const std::string_view part = bytes.substr(0, kStep);
    bytes.remove_prefix(part.size());
    stream.next_in = reinterpret_cast<const Bytef*>(part.data());
    stream.avail_in = part.size();
    do {
      stream.next_out = reinterpret_cast<Bytef*>(block.data());
      stream.avail_out = block.size();
      deflate(&stream, last && bytes.empty() ? Z_FINISH : Z_SYNC_FLUSH);
      compressed.append(block.data(), block.size() - stream.avail_out);
    } while (stream.avail_out == 0);
  } while (!bytes.empty());
}

}  // namespace

void DeflateStream::compress(std::string_view bytes, bool first, bool last, std::string& part) const {
  using namespace std::string_view_literals;
  part.clear();
  part.reserve(most_deflated(bytes.size()));
  if (first) part = gzip_ ? "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv : "\x78\x01"sv;
  if (compression_ == Compression::Fast && is_predicted_) {
    append_run_deflated(bytes, last, part);
  } else {
    append_deflated(bytes, compression_, last, part);
  }
  const Checksum checksum{
      gzip_ ? libdeflate_crc32(0, bytes.data(), bytes.size()) : libdeflate_adler32(1, bytes.data(), bytes.size()),
      std::ssize(bytes)};
  part.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

std::string_view DeflateStream::join(std::string_view part) {
  Checksum checksum{};
  const std::size_t size = part.size() - sizeof checksum;
  std::memcpy(&checksum, &part[size], sizeof checksum);
  whole_ = {(gzip_ ? crc32_combine : adler32_combine)(whole_.value, checksum.value, checksum.bytes),
            whole_.bytes + checksum.bytes};
  return part.substr(0, size);
}

std::string DeflateStream::trailer() const {
  return gzip_ ? little_endian(whole_.value) + little_endian(static_cast<u32>(whole_.bytes)) : big_endian(whole_.value);
}

void deflate_block(std::string_view bytes, Compression compression, std::string& compressed, Wrapper wrapper) {
  const auto compressor =
      owned(libdeflate_alloc_compressor(compression == Compression::Small ? 8 : 1), libdeflate_free_compressor);
  const auto compress = wrapper == Wrapper::Gzip ? libdeflate_gzip_compress : libdeflate_zlib_compress;
  compressed.resize(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()));
  compressed.resize(compress(compressor.get(), bytes.data(), bytes.size(), compressed.data(), compressed.size()));
}

}  // namespace sumac::io
