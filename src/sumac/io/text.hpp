// Small tools for headers and option values.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/samples.hpp"

namespace sumac::io {

inline constexpr std::string_view kBlanks = " \t\r\n\v\f";

std::string_view trim(std::string_view text, std::string_view unwanted = kBlanks);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower_case(std::string_view text);

/// Takes the next line off `text`, and returns it without its LF or CRLF.
std::string_view take_line(std::string_view& text);
/// Takes the next run of other characters off `text`; empty at the end.
std::string_view take_word(std::string_view& text, std::string_view separators = kBlanks);
std::vector<std::string_view> words(std::string_view text, std::string_view separators = kBlanks);
/// Unlike words(), keeps empty items.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> items, std::string_view separator);

/// Throw Error, which names `what`, if a word is not a number.
std::vector<f64> numbers_in(std::string_view text, std::string_view what, std::string_view separators = kBlanks);
i64 integer_in(std::string_view text, std::string_view what);
std::string join_numbers(std::span<const f64> numbers, std::string_view separator);

/// Text from a file, made fit for a message: quoted, short and without control characters.
std::string excerpt(std::string_view text);
/// The first few names, for a message.
std::string some_of(std::span<const std::string> names);

/// Puts an apostrophe before a name that a spreadsheet could take as a formula, and takes it off again.
std::string with_formula_guard(std::string_view name);
std::string_view without_formula_guard(std::string_view cell);

/// A JSON string literal. Bytes that are not UTF-8 become U+FFFD, here and in code_points().
std::string json_text(std::string_view text);
std::u32string code_points(std::string_view text);

}  // namespace sumac::io
