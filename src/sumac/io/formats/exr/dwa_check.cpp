// A DWA chunk sorts its channels among three coders, and says how much it has for each. This compares that with what
// the chunk's pixels need.
#include <ImfHuf.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "sumac/io/formats/exr/chunks.hpp"
#include "sumac/io/inflate.hpp"

namespace sumac::io {
namespace {

struct Sizes {
  u64 version;
  u64 deflated_raw_bytes;
  u64 deflated_bytes;
  u64 ac_bytes;
  u64 dc_bytes;
  u64 run_bytes;
  u64 run_inflated_bytes;
  u64 run_raw_bytes;
  u64 ac_count;
  u64 dc_count;
  u64 ac_is_deflated;
};

enum class Coder : u8 { Deflate, Cosine, Runs };

struct Rule {
  Coder coder = Coder::Deflate;
  /// 1, 2 or 3 for red, green and blue, which are coded together.
  u32 colour = 0;
};

/// Before version 2, chunks did not bring their rules.
Rule fixed_rule(const std::string& suffix, Imf::PixelType type) {
  if (suffix == "a") return {Coder::Runs};
  const bool is_lossy = std::ranges::count(words("r red g grn green b blu blue y by ry"), suffix) > 0;
  return {is_lossy && type != Imf::UINT ? Coder::Cosine : Coder::Deflate};
}

/// Each is the end of a name, a byte of flags and a type. The last that matches counts.
Rule listed_rule(std::string_view rules, std::string_view suffix, Imf::PixelType type) {
  Rule rule;
  for (std::size_t end = 0; (end = rules.find('\0')) < rules.size() && end + 3 <= rules.size();
       rules.remove_prefix(end + 3)) {
    const u32 flags = static_cast<u8>(rules[end + 1]);
    const bool matches = rules.substr(0, end) == ((flags & 1U) != 0 ? lower_case(suffix) : std::string(suffix));
    if (matches && rules[end + 2] == static_cast<char>(type))
      rule = {static_cast<Coder>(flags >> 2U & 3U), flags >> 4U};
  }
  return rule;
}

/// The library holds only its first group of channels to the end of the AC coefficients.
bool has_every_block(std::string_view packed, const Sizes& sizes) {
  constexpr u32 kEndOfBlock = 0xff00;  // With a low byte, a run of that many zeros.
  constexpr u32 kInBlock = 63;
  if (sizes.ac_count > sizes.dc_count * kInBlock) return false;
  std::vector<u16> codes(sizes.ac_count);
  if (sizes.ac_is_deflated == 0)
    Imf::hufUncompress(packed.data(), static_cast<int>(packed.size()), codes.data(), static_cast<int>(codes.size()));
  else if (!inflate_exactly(packed, Wrapper::Zlib, std::as_writable_bytes(std::span(codes))))
    return false;
  u64 blocks = 0;
  u32 filled = 0;
  for (const u32 code : codes) {
    filled += code < kEndOfBlock ? 1 : code == kEndOfBlock ? kInBlock : code - kEndOfBlock;
    if (filled < kInBlock) continue;
    filled = 0;
    ++blocks;
  }
  return blocks >= sizes.dc_count;
}

}  // namespace

bool is_whole_dwa_chunk(std::string_view chunk, const Imf::ChannelList& channels, const Shape& shape) {
  Sizes sizes{};
  if (chunk.size() < sizeof sizes) return false;
  std::memcpy(&sizes, chunk.data(), sizeof sizes);
  chunk.remove_prefix(sizeof sizes);
  const bool has_rules = sizes.version >= 2;
  const std::size_t rule_bytes = has_rules ? little_endian_at(chunk, 0, 2) : 0;
  if (rule_bytes > chunk.size() || (has_rules && rule_bytes < 2)) return false;
  const std::string_view rules = has_rules ? chunk.substr(2, rule_bytes - 2) : "";
  chunk.remove_prefix(rule_bytes);

  std::map<Coder, u64> bytes;
  u64 blocks = 0;
  std::set<std::string_view> lossy_layers;
  std::multiset<u32> colours;
  for (auto channel = channels.begin(); channel != channels.end(); ++channel) {
    const std::string_view layer = layer_of(channel.name());
    const std::string_view suffix = channel.name() + layer.size();
    const Imf::PixelType type = channel.channel().type;
    const Rule rule = has_rules ? listed_rule(rules, suffix, type) : fixed_rule(lower_case(suffix), type);
    bytes[rule.coder] += shape.pixels() * bytes_of_sample(channel.channel());
    if (rule.coder != Coder::Cosine) continue;
    if (type == Imf::UINT) return false;
    blocks += divide_up(shape.width, 8) * divide_up(shape.height, 8);
    lossy_layers.insert(layer);
    colours.insert(rule.colour);
  }
  if (sizes.deflated_raw_bytes != bytes[Coder::Deflate] || sizes.run_raw_bytes != bytes[Coder::Runs] ||
      sizes.dc_count != blocks || sizes.deflated_bytes > chunk.size() || (blocks > 0 && sizes.ac_bytes == 0)) {
    return false;
  }
  if (sizes.deflated_raw_bytes > 0) {
    if (sizes.deflated_raw_bytes / kBestDeflateRatio > sizes.deflated_bytes) return false;
    const Buffer raw = Buffer::allocate(sizes.deflated_raw_bytes);
    if (!inflate_exactly(chunk.substr(0, sizes.deflated_bytes), Wrapper::Zlib, {raw.data(), raw.size()})) return false;
  }
  const bool is_one_group = colours.size() <= 1 || (lossy_layers.size() == 1 && colours == std::multiset<u32>{1, 2, 3});
  return is_one_group || has_every_block(chunk.substr(sizes.deflated_bytes, sizes.ac_bytes), sizes);
}

}  // namespace sumac::io
