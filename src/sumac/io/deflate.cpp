#include "sumac/io/deflate.hpp"

#include <libdeflate.h>

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <memory>
#include <new>
#include <vector>

#include "sumac/core/shape.hpp"
#include "sumac/io/bytes.hpp"

namespace sumac::io {
namespace {

/// libdeflate is the faster library, but only zlib can end on a byte boundary without ending the stream.
void append_deflated(std::string_view bytes, Compression compression, bool last, std::string& compressed) {
  constexpr int kRawWindow = -15;
  constexpr int kMemoryLevel = 8;
  constexpr std::size_t kStep = std::size_t{1} << 30U;  // zlib counts in 32 bits.
  const int level = compression == Compression::None ? 0 : 7;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, kRawWindow, kMemoryLevel,
                   compression == Compression::Fast ? Z_RLE : Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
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

template <class T>
std::unique_ptr<T, void (*)(T*)> owned(T* pointer, void (*release)(T*)) {
  if (pointer == nullptr) throw std::bad_alloc();
  return {pointer, release};
}

}  // namespace

void deflate_bands(i64 items, i64 band_size, Wrapper wrapper, Compression compression,
                   const std::function<void(Band, std::string&)>& produce,
                   const std::function<void(std::string_view)>& emit) {
  using namespace std::string_view_literals;
  struct Checksum {
    u32 value;
    i64 bytes;
  };
  const bool gzip = wrapper == Wrapper::Gzip;
  const std::string_view header = gzip ? "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv : "\x78\x01"sv;
  std::vector<Checksum> checksums(divide_up(items, band_size));
  Checksum whole{gzip ? 0U : 1U, 0};
  const auto encode = [&](Band band, std::string& compressed) {
    thread_local std::string bytes;
    produce(band, bytes);
    const u32 sum =
        gzip ? libdeflate_crc32(0, bytes.data(), bytes.size()) : libdeflate_adler32(1, bytes.data(), bytes.size());
    checksums[band.first / band_size] = {sum, std::ssize(bytes)};
    compressed = band.first == 0 ? header : "";
    append_deflated(bytes, compression, band.end() == items, compressed);
  };
  encode_in_order(items, band_size, encode, emit);

  for (const Checksum& part : checksums) {
    whole = {static_cast<u32>((gzip ? crc32_combine : adler32_combine)(whole.value, part.value, part.bytes)),
             whole.bytes + part.bytes};
  }
  emit(gzip ? little_endian(whole.value) + little_endian(static_cast<u32>(whole.bytes)) : big_endian(whole.value));
}

void deflate_block(std::string_view bytes, Compression compression, std::string& compressed) {
  const auto compressor =
      owned(libdeflate_alloc_compressor(compression == Compression::Small ? 8 : 1), libdeflate_free_compressor);
  compressed.resize(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()));
  compressed.resize(
      libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), compressed.data(), compressed.size()));
}

bool inflate_exactly(std::string_view compressed, Wrapper wrapper, std::span<std::byte> bytes) {
  const auto decompressor = owned(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto inflate_member = wrapper == Wrapper::Gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
  do {  // A gzip file may be several streams in a row.
    std::size_t taken = 0;
    std::size_t given = 0;
    if (inflate_member(decompressor.get(), compressed.data(), compressed.size(), bytes.data(), bytes.size(), &taken,
                       &given) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    compressed.remove_prefix(taken);
    bytes = bytes.subspan(given);
  } while (!bytes.empty() && wrapper == Wrapper::Gzip);
  return bytes.empty();
}

}  // namespace sumac::io
