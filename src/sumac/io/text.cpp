#include "sumac/io/text.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "sumac/core/error.hpp"
#include "sumac/io/number_text.hpp"

namespace sumac::io {
namespace {

bool could_start_formula(std::string_view text) { return text.find_first_of("=+-@ \t\r\n") == 0; }

}  // namespace

std::string_view trim(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lowered;
}

std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string_view take_word(std::string_view& text, std::string_view separators) {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(word.size());
  return word;
}

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> found;
  for (auto word = take_word(text, separators); !word.empty(); word = take_word(text, separators))
    found.push_back(word);
  return found;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> items;
  for (;;) {
    items.push_back(text.substr(0, text.find(separator)));
    if (items.back().size() == text.size()) return items;
    text.remove_prefix(items.back().size() + 1);
  }
}

std::string join(std::span<const std::string> items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

std::vector<f64> numbers_in(std::string_view text, std::string_view what, std::string_view separators) {
  std::vector<f64> numbers;
  for (const std::string_view word : words(text, separators)) {
    const std::optional<f64> number = parse_number(word);
    if (!number) throw Error("the header is damaged: {} in its {} is not a number", excerpt(word), what);
    numbers.push_back(*number);
  }
  return numbers;
}

i64 integer_in(std::string_view text, std::string_view what) {
  const std::optional<i64> number = parse_integer(trim(text));
  if (!number) throw Error("the header is damaged or cut short: its {} is {}, not a whole number", what, excerpt(text));
  return *number;
}

std::string join_numbers(std::span<const f64> numbers, std::string_view separator) {
  std::vector<std::string> items(numbers.size());
  std::ranges::transform(numbers, items.begin(), number_text);
  return join(items, separator);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 48;
  return json_text(text.size() > kLongest ? fmt::format("{}...", text.substr(0, kLongest)) : text);
}

std::string some_of(std::span<const std::string> names) {
  constexpr std::size_t kMost = 24;
  std::string text = join(names.first(std::min(names.size(), kMost)), ", ");
  std::ranges::replace_if(text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return names.size() > kMost ? fmt::format("{} and {} more", text, names.size() - kMost) : text;
}

std::string with_formula_guard(std::string_view name) {
  return fmt::format("{}{}", could_start_formula(name) ? "'" : "", name);
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && could_start_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::u32string code_points(std::string_view text) {
  const auto valid = nlohmann::json::parse(json_text(text)).get<std::string>();
  return std::filesystem::path(std::u8string(valid.begin(), valid.end())).u32string();
}

}  // namespace sumac::io
