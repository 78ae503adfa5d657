#include "sumac/io/formats/point_cloud/write_lzf.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "sumac/core/samples.hpp"

namespace sumac::io {
namespace {

constexpr std::size_t kLongestLiteral = 32;
constexpr std::size_t kShortestMatch = 3;
constexpr std::size_t kLongestMatch = 264;
constexpr std::size_t kFarthestMatch = 8192;
/// Noise has no matches worth finding, so the search takes longer steps the longer it has failed.
constexpr std::size_t kMissesToSpeedUp = 128;

/// Each run follows a byte with its length less one.
char* put_literals(std::string_view bytes, char* out) {
  for (std::size_t at = 0; at < bytes.size(); at += kLongestLiteral) {
    const std::size_t count = bytes.copy(out + 1, kLongestLiteral, at);
    *out = static_cast<char>(count - 1);
    out += count + 1;
  }
  return out;
}

/// 3 bits of length and 13 of distance, with a further byte of length in the middle where those are too few.
char* put_match(std::size_t length, std::size_t distance, char* out) {
  constexpr std::size_t kExtended = 7;
  const std::size_t code = length - 2;
  *out++ = static_cast<char>(std::min(code, kExtended) << 5U | (distance - 1) >> 8U);
  if (code >= kExtended) *out++ = static_cast<char>(code - kExtended);
  *out++ = static_cast<char>(distance - 1);
  return out;
}

/// It reads a fourth byte too.
u32 three_bytes(const char* bytes) {
  u32 value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value << 8U;
}

u32 hash_of(u32 value) { return value * 0x9e3779b1U >> 16U; }

}  // namespace

void compress_lzf(std::string_view bytes, std::string& compressed) {
  compressed.resize(most_lzf_bytes(bytes.size()));
  char* out = compressed.data();
  std::vector<u32> last_seen(kLzfTableBytes / sizeof(u32));
  std::size_t written = 0;
  for (std::size_t at = 1; at + kShortestMatch < bytes.size();) {
    const u32 start = three_bytes(&bytes[at]);
    const std::size_t earlier = std::exchange(last_seen[hash_of(start)], at);
    if (three_bytes(&bytes[earlier]) != start || at - earlier > kFarthestMatch) {
      at += 1 + (at - written) / kMissesToSpeedUp;
      continue;
    }
    const std::size_t longest = std::min(kLongestMatch, bytes.size() - at);
    std::size_t length = kShortestMatch;
    while (length < longest && bytes[earlier + length] == bytes[at + length]) ++length;
    out = put_match(length, at - earlier, put_literals(bytes.substr(written, at - written), out));
    written = at += length;
    if (at + kShortestMatch < bytes.size()) last_seen[hash_of(three_bytes(&bytes[at - 1]))] = at - 1;
  }
  compressed.resize(put_literals(bytes.substr(written), out) - compressed.data());
}

}  // namespace sumac::io
