// Our own deflater and inflater, against zlib and libdeflate.
#include "sumac/io/deflate.hpp"

#include <zlib.h>

#include <algorithm>
#include <optional>
#include <random>

#include "sumac/io/bytes.hpp"
#include "sumac/io/inflate.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

int window_bits(io::Wrapper wrapper) { return MAX_WBITS + (wrapper == io::Wrapper::Gzip ? 16 : 0); }
Bytef* zlib_bytes(std::string& bytes) { return reinterpret_cast<Bytef*>(bytes.data()); }

std::string deflated_by_zlib(std::string bytes, io::Wrapper wrapper, int level, int strategy,
                             gz_header* header = nullptr) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, window_bits(wrapper), 8, strategy);
  if (header != nullptr) deflateSetHeader(&stream, header);
  std::string compressed(2 * bytes.size() + 1000, '\0');
  stream.next_in = zlib_bytes(bytes);
  stream.avail_in = bytes.size();
  stream.next_out = zlib_bytes(compressed);
  stream.avail_out = compressed.size();
  deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

/// What comes before the end or the damage, and whether the stream is sound.
using Inflated = std::pair<std::string, bool>;

Inflated inflated_by_zlib(std::string compressed, io::Wrapper wrapper) {
  z_stream stream{};
  inflateInit2(&stream, window_bits(wrapper));
  std::string bytes(1 << 20, '\0');
  stream.next_in = zlib_bytes(compressed);
  stream.avail_in = compressed.size();
  stream.next_out = zlib_bytes(bytes);
  stream.avail_out = bytes.size();
  const bool is_sound = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  bytes.resize(stream.total_out);
  inflateEnd(&stream);
  return {bytes, is_sound};
}

Inflated inflated_in_pieces(std::string_view compressed, io::Wrapper wrapper, std::size_t fed, std::size_t asked) {
  io::Inflater inflater(wrapper, [&] {
    const std::string_view piece = compressed.substr(0, fed);
    compressed.remove_prefix(piece.size());
    return piece;
  });
  std::string bytes;
  std::string piece(asked, '\0');
  for (std::size_t count = asked; count == asked; bytes.append(piece, 0, count))
    count = inflater.read_some({io::bytes_of(piece), asked});
  return {bytes, inflater.has_ended()};
}

/// Bytes of very different frequencies, and repeats of every length from near and far.
std::string repetitive_bytes(std::size_t size) {
  std::mt19937 random(size);
  std::geometric_distribution<int> letter(0.08);
  std::string bytes = "a";
  while (bytes.size() < size) {
    bytes += static_cast<char>(letter(random));
    if (random() % 20 != 0) continue;
    const std::size_t distance = 1 + random() % std::min<std::size_t>(bytes.size(), 2U << random() % 15);
    for (auto length = random() % (4U << random() % 8); length > 0; --length) bytes += bytes[bytes.size() - distance];
  }
  return bytes;
}

/// Returns the size of the stream.
std::size_t check_round_trip(const std::string& bytes, std::size_t part_size) {
  io::DeflateStream stream(io::Wrapper::Zlib, io::Compression::Fast);
  std::string compressed;
  std::string part;
  for (std::size_t done = 0; done == 0 || done < bytes.size(); done += part_size) {
    const std::string_view own = std::string_view(bytes).substr(done, part_size);
    stream.compress(own, done == 0, done + part_size >= bytes.size(), part);
    CHECK(part.size() <= io::most_deflated(own.size()));
    compressed += stream.join(part);
  }
  compressed += stream.trailer();

  std::string whole(bytes.size(), '?');
  CHECK(io::inflate_exactly(compressed, io::Wrapper::Zlib, {io::bytes_of(whole), whole.size()}));
  CHECK((whole == bytes && inflated_by_zlib(compressed, io::Wrapper::Zlib) == Inflated{bytes, true}));
  CHECK((inflated_in_pieces(compressed, io::Wrapper::Zlib, 5000, 5000) == Inflated{bytes, true}));
  return compressed.size();
}

}  // namespace

TEST_CASE("runs of every length are deflated, wherever a part ends") {
  std::string bytes;
  for (std::size_t length = 0; length < 600; ++length) {
    check_round_trip(std::string(length, 'a'), 1000);
    bytes.append(length, static_cast<char>(length));
  }
  CHECK(check_round_trip(bytes, bytes.size()) < bytes.size() / 50);
  check_round_trip(bytes, 777);
}

TEST_CASE("noise is stored, between blocks that are coded") {
  std::mt19937 random(1);
  std::string bytes;
  for (const unsigned values : {256, 2, 256, 17, 1, 256}) {
    for (int i = 0; i < 70'001; ++i) bytes += static_cast<char>(random() % values);
  }
  CHECK(check_round_trip(bytes, bytes.size()) < bytes.size() * 3 / 4);
  check_round_trip(bytes, 70'001);
}

TEST_CASE("no code is too long, however rare its byte") {
  // Counts that grow as Fibonacci's numbers give the deepest tree. Commas keep them from being runs.
  std::string bytes;
  for (int letter = 0, count = 1, next = 2; letter < 18; ++letter, count = std::exchange(next, count + next)) {
    for (int i = 0; i < count; ++i) bytes += {static_cast<char>('a' + letter), ','};
  }
  check_round_trip(bytes, bytes.size());
}

TEST_CASE("every kind of block is inflated, in pieces of any size") {
  const io::Wrapper wrapper = GENERATE(io::Wrapper::Zlib, io::Wrapper::Gzip);
  const std::string bytes = GENERATE(std::string(), repetitive_bytes(300'000));
  for (const auto& [level, strategy] : {std::pair{0, Z_DEFAULT_STRATEGY},
                                        {1, Z_DEFAULT_STRATEGY},
                                        {9, Z_FILTERED},
                                        {6, Z_FIXED},
                                        {6, Z_RLE},
                                        {6, Z_HUFFMAN_ONLY}}) {
    const std::string compressed = deflated_by_zlib(bytes, wrapper, level, strategy);
    for (const auto& [fed, asked] : {std::pair{1, 1 << 20}, {1 << 20, 1}, {4099, 70'001}}) {
      CAPTURE(level, strategy, fed, asked);
      CHECK((inflated_in_pieces(compressed, wrapper, fed, asked) == Inflated{bytes, true}));
    }
  }
}

TEST_CASE("gzip members follow one another, with every field of a header") {
  std::string text = "a name";
  gz_header header{};
  header.extra = header.name = header.comment = zlib_bytes(text);
  header.extra_len = text.size();
  header.hcrc = 1;
  const std::string bytes = repetitive_bytes(50'000);
  const std::string member = deflated_by_zlib(bytes, io::Wrapper::Gzip, 6, Z_DEFAULT_STRATEGY, &header);
  const std::string empty = deflated_by_zlib("", io::Wrapper::Gzip, 6, Z_DEFAULT_STRATEGY);
  CHECK((inflated_in_pieces(member + empty + member + "padding", io::Wrapper::Gzip, 7, 999) ==
         Inflated{bytes + bytes, true}));
}

TEST_CASE("cut or damaged data fails where zlib's does") {
  const io::Wrapper wrapper = GENERATE(io::Wrapper::Zlib, io::Wrapper::Gzip);
  const auto [level, strategy] = GENERATE(table<int, int>({{0, Z_DEFAULT_STRATEGY}, {6, Z_FIXED}, {6, Z_FILTERED}}));
  const std::string sound = deflated_by_zlib(repetitive_bytes(1500), wrapper, level, strategy);
  std::mt19937 random(1);
  for (std::size_t place = 0; place < sound.size(); ++place) {
    std::string damaged = sound;
    damaged[place] = static_cast<char>(damaged[place] ^ 1 << random() % 8);
    for (const std::string& compressed : {sound.substr(0, place), damaged}) {
      const auto [bytes, is_sound] = inflated_in_pieces(compressed, wrapper, 100, 4096);
      const Inflated expected = inflated_by_zlib(compressed, wrapper);
      // Of two bytes that are decoded together, a cut takes both.
      const bool agrees = expected.first.starts_with(bytes) && expected.first.size() <= bytes.size() + 1;
      if (!agrees || is_sound != expected.second) FAIL("at byte " << place << " of " << compressed.size());
    }
  }
}

}  // namespace sumac::test
