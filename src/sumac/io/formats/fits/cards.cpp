#include "sumac/io/formats/fits/cards.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/core/error.hpp"
#include "sumac/core/shape.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr std::size_t kKeywordBytes = 8;

/// `roots` are keywords without their numbers, between spaces.
bool has_root_among(std::string_view keyword, std::string_view roots) {
  const std::string_view root = keyword.substr(0, keyword.find_first_of("0123456789"));
  return !root.empty() && roots.find(fmt::format(" {} ", root)) != std::string_view::npos;
}

}  // namespace

std::string_view keyword_of(std::string_view card) { return trim(card.substr(0, kKeywordBytes)); }

std::string_view value_in(std::string_view card) {
  if (card.size() <= kKeywordBytes || card[kKeywordBytes] != '=') return {};
  const std::string_view value = trim(card.substr(kKeywordBytes + 1));
  return trim(value.starts_with('\'') ? value.substr(1, value.find('\'', 1) - 1) : value.substr(0, value.find('/')));
}

std::string fits_card(std::string_view keyword, std::string_view value) {
  std::string card =
      fmt::format("{:8}= {}", keyword, value.starts_with('\'') ? std::string(value) : fmt::format("{:>20}", value));
  card.resize(kFitsCardBytes, ' ');
  return card;
}

std::string fits_number(f64 number) {
  if (number == std::trunc(number) && std::abs(number) <= 0x1p63) return fmt::format("{:.0f}", number + 0.0);
  std::string text = fmt::format("{}", number);
  std::ranges::replace(text, 'e', 'E');
  return text;
}

bool is_storage_card(std::string_view card) {
  const std::string_view keyword = keyword_of(card);
  return has_root_among(
             keyword,
             " SIMPLE XTENSION BITPIX NAXIS PCOUNT GCOUNT EXTEND GROUPS END BSCALE BZERO BLANK CHECKSUM DATASUM"
             " INHERIT NEXTEND TFIELDS TTYPE TFORM THEAP ZIMAGE ZBITPIX ZNAXIS ZTILE ZCMPTYPE ZNAME ZVAL ZSIMPLE"
             " ZEXTEND ZBLOCKED ZTENSION ZPCOUNT ZGCOUNT ZQUANTIZ ZDITHER ZBLANK ZSCALE ZZERO ZMASKCMP ZHECKSUM"
             " ZDATASUM CPDIS CPERR CQDIS CQERR DP DQ ") ||
         keyword.starts_with("D2IM") || card.starts_with(kFitsNoteStart) ||
         (keyword == "EXTNAME" && value_in(card) == "COMPRESSED_IMAGE");
}

bool is_place_card(std::string_view card) {
  const std::string_view keyword = keyword_of(card);
  const auto starts_keyword = [&](std::string_view start) { return keyword.starts_with(start); };
  return has_root_among(
             keyword,
             " CTYPE CUNIT CRVAL CRPIX CDELT CROTA CD PC PV PS CNAME CRDER CSYER LTV LTM CNPIX AMDX AMDY PPO ") ||
         std::ranges::any_of(words("WCS LONPOLE LATPOLE A_ B_ AP_ BP_"), starts_keyword);
}

std::string_view FitsHeader::text(std::string_view keyword) const {
  const auto found = std::ranges::find(cards, keyword, [](const std::string& card) { return keyword_of(card); });
  return found == cards.end() ? "" : value_in(*found);
}

std::optional<f64> FitsHeader::number(std::string_view keyword) const {
  std::string value = lower_case(text(keyword));
  if (value.empty()) return std::nullopt;
  std::ranges::replace(value, 'd', 'e');
  const std::optional<f64> parsed = parse_number(value);
  if (!parsed || !std::isfinite(*parsed))
    throw Error("the header is damaged: its {} is {}", keyword, excerpt(text(keyword)));
  return parsed;
}

i64 FitsHeader::integer(std::string_view keyword, i64 otherwise) const {
  const std::optional<f64> value = number(keyword);
  if (!value) return otherwise;
  if (const std::optional<i64> exact = parse_integer(text(keyword))) return *exact;
  if (*value != std::trunc(*value) || std::abs(*value) > 0x1p53)
    throw Error("the header is damaged: its {} is {}", keyword, *value);
  return static_cast<i64>(*value);
}

std::vector<i64> FitsHeader::integers(std::string_view keyword, i64 count, i64 otherwise) const {
  constexpr i64 kMostAxes = 999;
  if (count < 0 || count > kMostAxes) throw Error("the header is damaged: it claims {} axes", count);
  std::vector<i64> values;
  for (i64 axis = 1; axis <= count; ++axis) values.push_back(integer(fmt::format("{}{}", keyword, axis), otherwise));
  return values;
}

std::string FitsHeader::bytes() const {
  std::string all = join(cards, "") + "END";
  all.resize(round_up(std::ssize(all), kFitsBlockBytes), ' ');
  return all;
}

FitsType FitsType::of(DType type) {
  switch (type) {
    case DType::Bool: return {DType::U8};
    case DType::I8: return {DType::U8, -0x1p7};
    case DType::U16: return {DType::I16, 0x1p15};
    case DType::U32: return {DType::I32, 0x1p31};
    case DType::U64: return {DType::I64, 0x1p63};
    default: return {type};
  }
}

}  // namespace sumac::io
