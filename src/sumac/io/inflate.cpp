#include "sumac/io/inflate.hpp"

#include <libdeflate.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

namespace sumac::io {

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

Inflater::Inflater(Wrapper wrapper, std::function<std::string_view()> more)
    : wrapper_(wrapper), more_(std::move(more)), stream_(new z_stream{}, [](z_stream* stream) {
        inflateEnd(stream);
        delete stream;
      }) {
  constexpr int kAsGzip = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + (wrapper == Wrapper::Gzip ? kAsGzip : 0)) != Z_OK) throw std::bad_alloc();
}

bool Inflater::read(std::span<std::byte> bytes) { return read_some(bytes) == bytes.size() && !has_failed_; }

std::size_t Inflater::read_some(std::span<std::byte> bytes) {
  constexpr Bytef kStartOfGzip = 0x1f;
  const std::size_t wanted = bytes.size();
  while (!bytes.empty()) {
    if (has_ended_) {
      if (wrapper_ != Wrapper::Gzip) break;
      refill();
      if (stream_->avail_in == 0 || *stream_->next_in != kStartOfGzip) break;
      inflateReset(stream_.get());
    }
    if (!step(bytes)) break;
  }
  return wanted - bytes.size();
}

void Inflater::refill() {
  if (stream_->avail_in > 0) return;
  const std::string_view compressed = more_();
  stream_->next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream_->avail_in = compressed.size();
}

bool Inflater::finish() {
  std::byte surplus{};
  std::span<std::byte> room(&surplus, 1);
  while (!has_ended_) {
    if (!step(room) || room.empty()) return false;
  }
  return true;
}

bool Inflater::step(std::span<std::byte>& bytes) {
  constexpr std::size_t kMostAtOnce = std::size_t{1} << 30U;  // zlib counts in 32 bits.
  refill();
  const std::size_t room = std::min(bytes.size(), kMostAtOnce);
  stream_->next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream_->avail_out = room;
  const int status = inflate(stream_.get(), Z_NO_FLUSH);
  bytes = bytes.subspan(room - stream_->avail_out);
  has_ended_ = status == Z_STREAM_END;
  has_failed_ = status != Z_OK && !has_ended_;
  return !has_failed_;
}

}  // namespace sumac::io
