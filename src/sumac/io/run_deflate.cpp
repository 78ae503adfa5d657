#include "sumac/io/run_deflate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "sumac/io/deflate_codes.hpp"

namespace sumac::io {
namespace {

using namespace deflate_codes;

/// A token is a byte, or this plus the length of a run that repeats the byte before it.
constexpr int kRunToken = 256 - kShortestMatch;
constexpr int kTokenKinds = kRunToken + kLongestMatch + 1;
/// Each block has its own code.
constexpr i64 kTokensInBlock = 24 << 10;

/// A symbol of an alphabet, and the bits that follow its code.
struct Symbol {
  int number;
  BitString extra = {};
};

Symbol symbol_of(int token) {
  if (token < kEndOfBlock) return {token};
  if (token == kRunToken + kLongestMatch) return {kSymbols - 1};
  const u32 excess = token - kRunToken - kShortestMatch;
  const u32 extra = std::max<int>(std::bit_width(excess), 3) - 3;
  return {static_cast<int>(kEndOfBlock + 1 + 4 * extra + (excess >> extra)), {excess & ((1U << extra) - 1), extra}};
}

/// The depth of each symbol in Huffman's tree. At least two must occur.
std::vector<u32> huffman_depths(std::span<const u32> counts) {
  // The symbols in order of count, and then the nodes that join them, which are made in order too.
  std::vector<std::pair<u32, std::size_t>> nodes;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] > 0) nodes.emplace_back(counts[symbol], symbol);
  }
  std::ranges::sort(nodes);
  const std::size_t leaves = nodes.size();
  std::vector<std::size_t> parents(2 * leaves - 1);
  for (std::size_t leaf = 0, inner = leaves; nodes.size() < parents.size();) {
    u32 count = 0;
    for (int child = 0; child < 2; ++child) {
      const bool takes_leaf = leaf < leaves && (inner == nodes.size() || nodes[leaf].first <= nodes[inner].first);
      const std::size_t node = takes_leaf ? leaf++ : inner++;
      parents[node] = nodes.size();
      count += nodes[node].first;
    }
    nodes.emplace_back(count, 0);
  }
  std::vector<u32> of_nodes(nodes.size());
  std::vector<u32> depths(counts.size());
  for (std::size_t node = nodes.size() - 1; node-- > 0;) of_nodes[node] = of_nodes[parents[node]] + 1;
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) depths[nodes[leaf].second] = of_nodes[leaf];
  return depths;
}

std::vector<BitString> huffman_code(std::vector<u32> counts, u32 longest) {
  std::vector<u32> depths = huffman_depths(counts);
  while (std::ranges::max(depths) > longest) {
    for (u32& count : counts) count = (count + 1) / 2;
    depths = huffman_depths(counts);
  }
  return canonical_code(depths);
}

/// What starts a block with this code for its tokens, and one distance.
std::vector<BitString> block_header(std::span<const BitString> code) {
  constexpr u32 kMostZeros = 138;
  std::vector<Symbol> lengths;
  for (std::size_t symbol = 0; symbol < code.size();) {
    u32 zeros = 0;
    while (zeros < kMostZeros && symbol + zeros < code.size() && code[symbol + zeros].count == 0) ++zeros;
    lengths.push_back(zeros >= 11  ? Symbol{18, {zeros - 11, 7}}
                      : zeros >= 3 ? Symbol{17, {zeros - 3, 3}}
                                   : Symbol{static_cast<int>(code[symbol].count)});
    symbol += zeros >= 3 ? zeros : 1;
  }
  // Some readers refuse a code that is not complete, so there is a second distance.
  lengths.insert(lengths.end(), 2, {1});
  std::vector<u32> counts(kLengthOrder.size());
  for (const Symbol& length : lengths) ++counts[length.number];
  const std::vector<BitString> of_lengths = huffman_code(counts, 7);

  std::vector<BitString> header{
      {0b100, 3}, {static_cast<u32>(code.size() - kEndOfBlock - 1), 5}, {1, 5}, {kLengthOrder.size() - 4, 4}};
  for (const int length : kLengthOrder) header.push_back({of_lengths[length].count, 3});
  for (const Symbol& length : lengths) header.push_back(of_lengths[length.number].then(length.extra));
  return header;
}

/// It writes whole words, so it needs room for one more than it fills.
struct BitCursor {
  char* at = nullptr;
  u64 waiting = 0;
  u32 count = 0;

  void put(BitString string) {
    waiting |= u64{string.bits} << count;
    count += string.count;
  }
  void flush() {
    std::memcpy(at, &waiting, sizeof waiting);
    at += count / 8;
    waiting >>= count / 8 * 8;
    count %= 8;
  }
};

class RunDeflater {
 public:
  explicit RunDeflater(std::string& out) : out_(out), tokens_(kTokensInBlock) {}

  /// Takes the bytes from `first` on, as far as they fit, and says where they end.
  i64 add_block(std::string_view bytes, i64 first) {
    std::array<u32, kTokenKinds> counts{};
    const auto [tokens, end] = find_runs(bytes, first, counts);
    std::vector<u32> of_symbols(kSymbols);
    for (int token = 0; token < kTokenKinds; ++token) of_symbols[symbol_of(token).number] += counts.at(token);
    of_symbols[kEndOfBlock] = 1;
    const std::vector<BitString> code = huffman_code(of_symbols, kLongestCode);
    const std::vector<BitString> header = block_header(code);

    std::array<BitString, kTokenKinds> of_tokens;
    i64 bits = code[kEndOfBlock].count;
    for (const BitString& field : header) bits += field.count;
    for (int token = 0; token < kTokenKinds; ++token) {
      const Symbol symbol = symbol_of(token);
      of_tokens.at(token) = code[symbol.number].then(symbol.extra).then({0, token < kEndOfBlock ? 0U : 1U});
      bits += i64{counts.at(token)} * of_tokens.at(token).count;
    }
    if (bits / 8 >= end - first && end - first <= UINT16_MAX) {
      add_stored(bytes.substr(first, end - first), false);
      return end;
    }
    append(bits, [&](BitCursor cursor) {
      for (const BitString& field : header) cursor.put(field), cursor.flush();
      const u16* token = tokens.data();
      for (const u16* const stop = token + tokens.size() / 2 * 2; token < stop; token += 2)
        cursor.put(of_tokens[token[0]]), cursor.put(of_tokens[token[1]]), cursor.flush();
      if (tokens.size() % 2 == 1) cursor.put(of_tokens[*token]);
      cursor.put(code[kEndOfBlock]);
      return cursor;
    });
    return end;
  }

  void add_stored(std::string_view bytes, bool last) {
    append(48, [&](BitCursor cursor) {
      const auto size = static_cast<u32>(bytes.size());
      cursor.put({last ? 1U : 0U, 3});
      cursor.put({0, -cursor.count % 8});
      cursor.put({size | ~size << 16U, 32});
      return cursor;
    });
    out_.append(bytes);
  }

 private:
  std::pair<std::span<const u16>, i64> find_runs(std::string_view bytes, i64 at, std::array<u32, kTokenKinds>& counts) {
    // How many of the next eight bytes equal the one before them, before any differs.
    const auto repeats = [bytes](i64 first) {
      u64 earlier = 0;
      u64 later = 0;
      std::memcpy(&earlier, &bytes[first - 1], sizeof earlier);
      std::memcpy(&later, &bytes[first], sizeof later);
      return std::countr_zero(earlier ^ later) / 8;
    };
    const i64 last_word = std::ssize(bytes) - i64{sizeof(u64)};
    u16* const tokens = tokens_.data();
    std::size_t count = 0;
    while (count < kTokensInBlock && at < std::ssize(bytes)) {
      int token = static_cast<u8>(bytes[at]);
      i64 run = at > 0 && at <= last_word ? repeats(at) : 0;
      if (run >= kShortestMatch) {
        for (i64 more = run; more == sizeof(u64) && run < kLongestMatch && at + run <= last_word; run += more)
          more = repeats(at + run);
        run = std::min<i64>(run, kLongestMatch);
        token = static_cast<int>(kRunToken + run);
        at += run;
      } else {
        ++at;
      }
      tokens[count++] = static_cast<u16>(token);
      ++counts[token];
    }
    return {{tokens, count}, at};
  }

  /// `write` puts at most so many bits. Those of a last part of a byte wait for the next call.
  template <class Write>
  void append(i64 bits, Write write) {
    const std::size_t size = out_.size();
    out_.resize(size + bits / 8 + 1 + sizeof(u64));
    cursor_.at = &out_[size];
    cursor_ = write(cursor_);
    cursor_.flush();
    out_.resize(cursor_.at - out_.data());
  }

  std::string& out_;
  std::vector<u16> tokens_;
  BitCursor cursor_;
};

}  // namespace

void append_run_deflated(std::string_view bytes, bool last, std::string& compressed) {
  RunDeflater deflater(compressed);
  for (i64 done = 0; done < std::ssize(bytes);) done = deflater.add_block(bytes, done);
  deflater.add_stored({}, last);
}

}  // namespace sumac::io
