// The cards of a FITS header.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/dtype.hpp"

namespace sumac::io {

inline constexpr std::size_t kFitsCardBytes = 80;
inline constexpr i64 kFitsBlockBytes = 2880;

/// Its attributes are whole cards, and a letter for each of the file's axes, fastest first.
inline constexpr const char* kFitsFormat = "FITS";
inline constexpr const char* kFitsCard = "card";
inline constexpr const char* kFitsAxes = "axes";
/// sumac's notes run on from one such card to the next, with backslashes for their line feeds.
inline constexpr std::string_view kFitsNoteStart = "COMMENT sumac:";

std::string_view keyword_of(std::string_view card);
/// Without quotes or the comment. Empty if it has none.
std::string_view value_in(std::string_view card);
/// `value` is a number, a logical, or text in its quotes.
std::string fits_card(std::string_view keyword, std::string_view value);
std::string fits_number(f64 number);

/// Whether it says how the samples are stored, or refers to another HDU, and so is not for a result to keep.
bool is_storage_card(std::string_view card);
/// Whether it is part of a world coordinate system.
bool is_place_card(std::string_view card);

struct FitsHeader {
  std::vector<std::string> cards;

  /// Of the first card with that keyword.
  std::string_view text(std::string_view keyword) const;
  /// These throw Error if it is there, and no such number.
  std::optional<f64> number(std::string_view keyword) const;
  i64 integer(std::string_view keyword, i64 otherwise) const;
  /// KEY1, KEY2 and so on.
  std::vector<i64> integers(std::string_view keyword, i64 count, i64 otherwise) const;
  void add(std::string_view keyword, std::string_view value) { cards.push_back(fits_card(keyword, value)); }
  /// With its END, in whole blocks.
  std::string bytes() const;
};

/// FITS has unsigned bytes and signed wider integers. The others are stored half their range away.
struct FitsType {
  DType stored;
  /// The BZERO that gives the type back.
  f64 zero = 0;

  static FitsType of(DType type);
  i64 bitpix() const { return static_cast<i64>(size_of(stored)) * (is_float(stored) ? -8 : 8); }
};

}  // namespace sumac::io
