#include "sumac/io/inflate.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "sumac/io/bytes.hpp"

namespace sumac::io {
namespace {

constexpr u8 kStartOfGzip = 0x1f;

}  // namespace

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
    : wrapper_(wrapper), reader_(std::move(more)) {}

bool Inflater::read(std::span<std::byte> bytes) { return read_some(bytes) == bytes.size(); }

std::size_t Inflater::read_some(std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size() && state_ != State::Failed) {
    if (state_ == State::Ended) {
      if (wrapper_ != Wrapper::Gzip || reader_.next_plain_byte() != kStartOfGzip) break;
      state_ = read_header(kStartOfGzip) ? State::InMember : State::Failed;
      continue;
    }
    if (ready_.empty()) step(bytes.size() - done);
    const std::size_t count = ready_.copy(reinterpret_cast<char*>(bytes.data()) + done, bytes.size() - done);
    ready_.remove_prefix(count);
    done += count;
  }
  return done;
}

bool Inflater::finish() {
  if (ready_.empty()) step(1);
  return has_ended();
}

void Inflater::step(std::size_t wanted) {
  if (state_ == State::Unread) state_ = read_header(reader_.next_plain_byte()) ? State::InMember : State::Failed;
  if (state_ != State::InMember) return;
  ready_ = reader_.next(wanted);
  if (ready_.empty()) {
    state_ = !reader_.has_failed() && read_trailer() ? State::Ended : State::Failed;
    return;
  }
  checksum_ =
      (wrapper_ == Wrapper::Gzip ? libdeflate_crc32 : libdeflate_adler32)(checksum_, ready_.data(), ready_.size());
  size_ += ready_.size();
}

// As in RFC 1950 and RFC 1952. If the bytes end within a header, the data after it fails.
bool Inflater::read_header(std::optional<u8> first) {
  constexpr u32 kDeflate = 8;
  const auto byte = [this] { return u32{reader_.next_plain_byte().value_or(0)}; };
  const auto skip = [&](u32 count) {
    for (; count > 0; --count) byte();
  };
  reader_.restart();
  checksum_ = wrapper_ == Wrapper::Gzip ? 0 : 1;
  size_ = 0;
  if (wrapper_ == Wrapper::Zlib) {
    constexpr u32 kHasDictionary = 0x20;
    const u32 method = first.value_or(0);
    const u32 flags = byte();
    return (method & 0x8fU) == kDeflate && (256 * method + flags) % 31 == 0 && (flags & kHasDictionary) == 0;
  }
  enum Flag : u8 { kHasChecksum = 2, kHasExtra = 4, kHasName = 8, kHasComment = 16 };
  if (first != kStartOfGzip || byte() != 0x8b || byte() != kDeflate) return false;
  const u32 flags = byte();
  skip(6);
  if ((flags & kHasExtra) != 0) {
    const u32 low = byte();
    skip(low + 256 * byte());
  }
  for (const u32 text : {kHasName, kHasComment}) {
    while ((flags & text) != 0 && byte() != 0) {
    }
  }
  skip((flags & kHasChecksum) != 0 ? 2 : 0);
  return flags < 2 * kHasComment;
}

bool Inflater::read_trailer() {
  const std::string expected =
      wrapper_ == Wrapper::Gzip ? little_endian(checksum_) + little_endian(size_) : big_endian(checksum_);
  return std::ranges::all_of(expected,
                             [this](char byte) { return reader_.next_plain_byte() == static_cast<u8>(byte); });
}

}  // namespace sumac::io
