#include "sumac/io/formats/nifti/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sumac/io/bytes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io::nifti {
namespace {

constexpr std::array<u32, 2> kHeaderSizes = {348, Header::kLongest};
constexpr std::array<std::size_t, 2> kMagicOffsets = {344, 4};

}  // namespace

Header::Header(int version) : version_(version - 1), bytes_(little_endian(kHeaderSizes.at(version_))) {
  using namespace std::string_view_literals;
  const std::string_view mark = version == 1 ? "n+1\0"sv : "n+2\0\r\n\x1a\n"sv;
  bytes_.resize(kHeaderSizes.at(version_));
  bytes_.replace(kMagicOffsets.at(version_), mark.size(), mark);
}

std::optional<Header> Header::parse(std::string_view start) {
  for (const int version : {1, 2}) {
    const u32 size = kHeaderSizes.at(version - 1);
    if (little_endian_at(start, 0, 4) != size && big_endian_at(start, 0, 4) != size) continue;
    Header header(version);
    header.big_endian_ = big_endian_at(start, 0, 4) == size;
    header.bytes_ = start.substr(0, size);
    header.bytes_.resize(size);
    if (const f64 axes = header.number(kDim); axes >= 1 && axes <= 7) return header;
  }
  return std::nullopt;
}

std::string_view Header::magic() const { return std::string_view(bytes_).substr(kMagicOffsets.at(version_), 4); }

std::vector<f64> Header::get(const Field& field) const {
  const DType type = field.type.at(version_);
  std::vector<f64> values(field.count);
  for (std::size_t i = 0; i < values.size(); ++i) {
    alignas(8) std::array<std::byte, 8> sample{};
    std::memcpy(sample.data(), &bytes_[field.offset.at(version_) + i * size_of(type)], size_of(type));
    if (big_endian_) swap_bytes(sample.data(), 1, size_of(type));
    values[i] = sample_as_f64(sample.data(), type, 0);
  }
  return values;
}

std::vector<f64> Header::decimals(const Field& field) const {
  std::vector<f64> values = get(field);
  for (f64& value : values) {
    if (field.type.at(version_) == DType::F32) value = *parse_number(fmt::format("{}", static_cast<f32>(value)));
  }
  return values;
}

void Header::set(const Field& field, std::span<const f64> values) {
  const DType type = field.type.at(version_);
  for (std::size_t i = 0; i < std::min(field.count, values.size()); ++i) {
    u64 sample = 0;
    parse_sample(number_text(values[i]), type, &sample, 0);
    std::memcpy(&bytes_[field.offset.at(version_) + i * size_of(type)], &sample, size_of(type));
  }
}

}  // namespace sumac::io::nifti
