#pragma once

#include <charconv>
#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac {

/// Holds every i64 and every u64.
__extension__ using WideInteger = __int128;

/// A number as it was typed. A whole one may have more digits than an f64 holds.
struct Literal {
  f64 rounded = 0;
  /// What rounding took from it.
  i64 excess = 0;

  Literal(f64 number = 0, i64 lost = 0) : rounded(number), excess(lost) {}
  /// `number` is what `text` parses to.
  static Literal typed(std::string_view text, f64 number) {
    const std::string_view digits = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    u64 magnitude = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude);
    if (error != std::errc{} || end != digits.data() + digits.size()) return number;
    const WideInteger exact = number < 0 ? -WideInteger{magnitude} : magnitude;
    return {number, static_cast<i64>(exact - static_cast<WideInteger>(number))};
  }
};

}  // namespace sumac
