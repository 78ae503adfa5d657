// Our own deflater, against both libraries' inflaters.
#include "sumac/io/deflate.hpp"

#include <algorithm>
#include <random>

#include "sumac/io/bytes.hpp"
#include "sumac/io/inflate.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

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
  std::string streamed = whole;
  CHECK(io::inflate_exactly(compressed, io::Wrapper::Zlib, {io::bytes_of(whole), whole.size()}));
  io::Inflater inflater(io::Wrapper::Zlib,
                        [rest = std::string_view(compressed)]() mutable { return std::exchange(rest, {}); });
  CHECK((inflater.read({io::bytes_of(streamed), streamed.size()}) && inflater.finish()));
  CHECK((whole == bytes && streamed == bytes));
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

}  // namespace sumac::test
