#include "sumac/io/deflate_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sumac/io/deflate_codes.hpp"

namespace sumac::io {
namespace {

using namespace deflate_codes;

constexpr std::size_t kInputBytes = 16 << 10;
/// More than a block's header takes.
constexpr std::size_t kHeaderBytes = 1 << 10;
constexpr std::size_t kHistoryBytes = 32 << 10;
constexpr std::size_t kOutputBytes = kHistoryBytes + (64 << 10);
/// A match is copied in pieces of this size, and may write one beyond its end.
constexpr std::size_t kMatchPiece = 16;
constexpr int kDistances = 30;
constexpr u32 kSymbolBits = 11;
constexpr u32 kDistanceBits = 9;

/// It gives at least so many.
constexpr u32 kSureBits = 57;
u64 bits_at(const char* bytes, std::size_t bit) {
  u64 word = 0;
  std::memcpy(&word, bytes + bit / 8, sizeof word);
  return word >> bit % 8;
}

u32 lowest_bits(u64 bits, u32 count) { return static_cast<u32>(bits) & ((1U << count) - 1); }

/// What the next bits of the stream mean. It is one word, with what the next lookup waits for in its lowest byte.
class Decoded {
 public:
  enum Kind : u8 { kNumber = 0, kOneByte = 1, kTwoBytes = 2, kEnd = 4, kTooLong = 8, kInvalid = 12 };

  /// `extra` bits follow the code, and add to the value.
  explicit Decoded(Kind kind = kInvalid, u32 value = 0, u32 extra = 0) : word_(value << 16U | kind << 12U | extra) {}
  Decoded with_code_of(u32 length) const { return Decoded(word_ + (length << 8U) + length); }

  u32 bits() const { return word_ & 0xffU; }
  Kind kind() const { return static_cast<Kind>(word_ >> 12U & 15U); }
  bool is_number() const { return (word_ & 0xf000U) == 0; }
  bool has_bytes() const { return (word_ & 0x3000U) != 0; }
  u32 code_length() const { return word_ >> 8U & 15U; }
  u32 value() const { return word_ >> 16U; }
  u32 number_in(u64 stream) const { return value() + (lowest_bits(stream, bits()) >> code_length()); }

 private:
  explicit Decoded(u32 word) : word_(word) {}

  u32 word_;
};

/// Lengths and distances both come in groups that have one more bit each.
Decoded number_in_groups(int symbol, int group, int least) {
  const int extra = std::max(symbol / group - 1, 0);
  return Decoded(Decoded::kNumber, least + ((symbol - extra * group) << extra), extra);
}

Decoded byte_or_length(int symbol) {
  if (symbol <= kEndOfBlock) return Decoded(symbol == kEndOfBlock ? Decoded::kEnd : Decoded::kOneByte, symbol);
  if (symbol == kSymbols - 1) return Decoded(Decoded::kNumber, kLongestMatch);
  return symbol < kSymbols ? number_in_groups(symbol - kEndOfBlock - 1, 4, kShortestMatch) : Decoded();
}
Decoded match_distance(int symbol) { return symbol < kDistances ? number_in_groups(symbol, 2, 1) : Decoded(); }
Decoded code_length(int symbol) { return Decoded(Decoded::kNumber, symbol); }

/// A table for the codes of up to kBits. The longer ones are rare, and are searched.
template <u32 kBits>
class HuffmanTable {
 public:
  /// False unless the lengths make a whole code, or have at most one symbol, of one bit.
  bool build(std::span<const u32> lengths, Decoded (*meaning)(int symbol)) {
    u32 used = 0;
    for (const u32 length : lengths) used += length > 0 ? 1U << (kLongestCode - length) : 0;
    if (used != 1U << kLongestCode && (used > 1U << (kLongestCode - 1) || std::ranges::max(lengths) > 1)) return false;
    if (used != 1U << kLongestCode) std::ranges::fill(table_, Decoded());
    long_codes_.clear();
    for (int symbol = 0; const BitString code : canonical_code(lengths)) {
      const Decoded decoded = meaning(symbol++).with_code_of(code.count);
      if (code.count > kBits) {
        table_[lowest_bits(code.bits, kBits)] = Decoded(Decoded::kTooLong);
        long_codes_.emplace_back(code.bits, decoded);
      } else if (code.count > 0) {
        for (u32 bits = code.bits; bits < table_.size(); bits += 1U << code.count) table_[bits] = decoded;
      }
    }
    std::ranges::sort(long_codes_, {}, order_of);
    return true;
  }

  /// Where the codes of two bytes fit in an entry, it gives both.
  void pair_bytes() {
    for (std::size_t bits = table_.size(); bits-- > 0;) {
      const Decoded first = table_[bits];
      if (first.kind() != Decoded::kOneByte) continue;
      const Decoded next = table_[bits >> first.bits()];
      if (next.kind() == Decoded::kOneByte && first.bits() + next.bits() <= kBits)
        table_[bits] = Decoded(Decoded::kTwoBytes, first.value() | next.value() << 8U, first.bits() + next.bits());
    }
  }

  /// The lowest kBits of the stream are an index into this.
  const Decoded* entries() const { return table_.data(); }
  Decoded operator()(u64 bits) const {
    const Decoded decoded = table_[lowest_bits(bits, kBits)];
    return decoded.kind() == Decoded::kTooLong ? search(bits) : decoded;
  }

 private:
  using LongCode = std::pair<u32, Decoded>;

  static u32 order_of(const LongCode& code) { return lowest_bits(code.first, kBits); }

  /// The code is whole, so one matches.
  [[gnu::noinline]] Decoded search(u64 bits) const {
    auto code = std::ranges::lower_bound(long_codes_, lowest_bits(bits, kBits), {}, order_of);
    while (code->first != lowest_bits(bits, code->second.code_length())) ++code;
    return code->second;
  }

  std::vector<Decoded> table_ = std::vector<Decoded>(std::size_t{1} << kBits);
  std::vector<LongCode> long_codes_;
};

void copy_match(char* out, std::size_t distance, std::size_t length) {
  const char* from = out - distance;
  const char* const end = out + length;
  if (distance >= kMatchPiece) {
    do std::memcpy(out, std::exchange(from, from + kMatchPiece), kMatchPiece);
    while ((out += kMatchPiece) < end);
  } else if (distance == 1) {
    for (const char byte = *from; out < end; out += kMatchPiece) std::memset(out, byte, kMatchPiece);
  } else {
    while (out < end) *out++ = *from++;
  }
}

}  // namespace

struct DeflateReader::Codes {
  HuffmanTable<kSymbolBits> symbols;
  HuffmanTable<kDistanceBits> distances;
  /// Blocks with the standard's own codes may be tiny and many.
  bool are_fixed = false;

  bool build(std::span<const u32> lengths, std::size_t symbol_count) {
    if (!symbols.build(lengths.first(symbol_count), byte_or_length)) return false;
    symbols.pair_bytes();
    return distances.build(lengths.subspan(symbol_count), match_distance);
  }

  void build_fixed() {
    if (std::exchange(are_fixed, true)) return;
    std::vector<u32> lengths;
    for (const auto& [end, length] : {std::pair{144, 8}, {256, 9}, {280, 7}, {288, 8}, {320, 5}})
      lengths.resize(end, length);
    build(lengths, 288);
  }
};

DeflateReader::DeflateReader(std::function<std::string_view()> more)
    : more_(std::move(more)),
      input_(kInputBytes + kHeaderBytes),
      output_(kOutputBytes + kLongestMatch + kMatchPiece),
      codes_(std::make_unique<Codes>()) {}

DeflateReader::~DeflateReader() = default;

std::string_view DeflateReader::next(std::size_t wanted) {
  if (output_size_ >= kOutputBytes) {
    std::memcpy(output_.data(), &output_[output_size_ - kHistoryBytes], kHistoryBytes);
    output_size_ = kHistoryBytes;
  }
  const std::size_t first = output_size_;
  const std::size_t stop = first + std::clamp<std::size_t>(wanted, 1, kOutputBytes - first);
  while (output_size_ < stop && state_ != State::Ended && state_ != State::Failed) {
    fill(kHeaderBytes);
    state_ = state_ == State::Coded ? decode(stop) : state_ == State::Stored ? copy_stored(stop) : start_block();
    if (bit_ > 8 * input_size_) state_ = State::Failed;
  }
  return {&output_[first], output_size_ - first};
}

std::optional<u8> DeflateReader::next_plain_byte() {
  if (has_failed()) return std::nullopt;
  bit_ += -bit_ % 8;
  fill(1);
  return bit_ < 8 * input_size_ ? std::optional<u8>(take_bits(8)) : std::nullopt;
}

void DeflateReader::restart() {
  state_ = State::BetweenBlocks;
  output_size_ = 0;
}

/// Leaves at least so many bytes to be read, or all that there are.
void DeflateReader::fill(std::size_t wanted) {
  if (has_all_input_ || input_size_ - bit_ / 8 >= wanted) return;
  input_size_ -= bit_ / 8;
  std::memmove(input_.data(), &input_[bit_ / 8], input_size_);
  bit_ %= 8;
  while (input_size_ < wanted && !has_all_input_) {
    if (uncopied_.empty()) uncopied_ = more_();
    has_all_input_ = uncopied_.empty();
    const std::size_t count = uncopied_.copy(&input_[input_size_], kInputBytes - input_size_);
    uncopied_.remove_prefix(count);
    input_size_ += count;
  }
  std::fill_n(&input_[input_size_], kHeaderBytes, 0);
}

u32 DeflateReader::take_bits(int count) {
  return lowest_bits(bits_at(input_.data(), std::exchange(bit_, bit_ + count)), count);
}

DeflateReader::State DeflateReader::start_block() {
  is_last_block_ = take_bits(1) == 1;
  switch (take_bits(2)) {
    case 0:
      bit_ += -bit_ % 8;
      stored_left_ = take_bits(16);
      return (take_bits(16) ^ stored_left_) == UINT16_MAX ? State::Stored : State::Failed;
    case 1: codes_->build_fixed(); return State::Coded;
    case 2: return read_codes() ? State::Coded : State::Failed;
    default: return State::Failed;
  }
}

bool DeflateReader::read_codes() {
  const std::size_t symbols = take_bits(5) + kEndOfBlock + 1;
  const std::size_t distances = take_bits(5) + 1;
  std::array<u32, kLengthOrder.size()> of_lengths{};
  for (const int length : std::span(kLengthOrder).first(take_bits(4) + 4)) of_lengths.at(length) = take_bits(3);
  HuffmanTable<7> table;
  if (symbols > kSymbols || distances > kDistances || !table.build(of_lengths, code_length)) return false;

  std::vector<u32> lengths;
  while (lengths.size() < symbols + distances) {
    const Decoded decoded = table(bits_at(input_.data(), bit_));
    bit_ += decoded.bits();
    if (!decoded.is_number() || (decoded.value() == 16 && lengths.empty())) return false;
    switch (decoded.value()) {
      case 16: lengths.insert(lengths.end(), 3 + take_bits(2), u32{lengths.back()}); break;
      case 17: lengths.insert(lengths.end(), 3 + take_bits(3), 0); break;
      case 18: lengths.insert(lengths.end(), 11 + take_bits(7), 0); break;
      default: lengths.push_back(decoded.value());
    }
  }
  codes_->are_fixed = false;
  return lengths.size() == symbols + distances && lengths[kEndOfBlock] > 0 && codes_->build(lengths, symbols);
}

DeflateReader::State DeflateReader::copy_stored(std::size_t stop) {
  const std::size_t count = std::min({stored_left_, stop - output_size_, input_size_ - bit_ / 8});
  std::memcpy(&output_[output_size_], &input_[bit_ / 8], count);
  output_size_ += count;
  bit_ += 8 * count;
  stored_left_ -= count;
  return stored_left_ == 0 ? after_block() : count > 0 ? State::Stored : State::Failed;
}

/// Each turn of its loop takes at most 48 bits, and gives a match or up to two bytes.
DeflateReader::State DeflateReader::decode(std::size_t stop) {
  const Decoded* const symbols = codes_->symbols.entries();
  const Decoded* const distances = codes_->distances.entries();
  const char* const input = input_.data();
  char* const history = output_.data();
  const std::size_t end_bit = 8 * input_size_;
  const std::size_t last_bit = has_all_input_ ? end_bit : end_bit - 64;
  std::size_t bit = bit_;
  char* out = history + output_size_;
  char* before_turn = out;
  State state = State::Coded;
  Decoded next = symbols[lowest_bits(bits_at(input, bit), kSymbolBits)];
  while (bit <= last_bit && out < history + stop) {
    before_turn = out;
    u64 bits = bits_at(input, bit);
    const auto take = [&](Decoded decoded) {
      bit += decoded.bits();
      return std::exchange(bits, bits >> decoded.bits() % 64);
    };
    if (next.has_bytes()) {
      const auto bytes = static_cast<u16>(next.value());
      std::memcpy(out, &bytes, sizeof bytes);
      out += next.kind();
      take(next);
      next = symbols[lowest_bits(bits, kSymbolBits)];
      continue;
    }
    if (!next.is_number()) [[unlikely]] {
      if (next.kind() == Decoded::kTooLong) {
        next = codes_->symbols(bits);
        continue;
      }
      take(next);
      state = next.kind() == Decoded::kEnd ? after_block() : State::Failed;
      break;
    }
    const std::size_t length = next.number_in(take(next));
    Decoded far = distances[lowest_bits(bits, kDistanceBits)];
    if (!far.is_number()) [[unlikely]]
      far = codes_->distances(bits);
    const std::size_t distance = far.number_in(take(far));
    // An invalid code gives 0.
    if (distance - 1 >= static_cast<std::size_t>(out - history)) [[unlikely]] {
      state = State::Failed;
      break;
    }
    // Most matches leave enough of the bits for the next lookup, which then need not wait for a load.
    if (next.bits() + far.bits() > kSureBits - kSymbolBits) [[unlikely]]
      bits = bits_at(input, bit);
    next = symbols[lowest_bits(bits, kSymbolBits)];
    copy_match(out, distance, length);
    out += length;
  }
  bit_ = bit;
  output_size_ = (bit > end_bit ? before_turn : out) - history;
  return state;
}

}  // namespace sumac::io
