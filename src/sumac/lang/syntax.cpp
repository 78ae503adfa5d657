#include "sumac/lang/syntax.hpp"

#include <algorithm>
#include <cctype>

#include "sumac/core/error.hpp"

namespace sumac {
namespace {

bool continues_character(char byte) { return (static_cast<u8>(byte) & 0xc0U) == 0x80U; }

/// Insertions, deletions, replacements and swaps of neighbours, in any letter case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<u8>(a[i - 1])) == std::tolower(static_cast<u8>(b[j - 1]));
  };
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

void fail_at(std::string_view text, std::size_t at, std::string_view message) {
  constexpr std::size_t kContext = 60;
  const std::size_t line_start = text.substr(0, at).rfind('\n') + 1;
  std::size_t start = std::max(line_start, at - std::min(at, kContext));
  std::size_t end = std::min({text.find_first_of("\r\n", at), text.size(), at + kContext});
  while (start < at && continues_character(text[start])) ++start;
  while (end > at && end < text.size() && continues_character(text[end])) --end;

  std::string line(text.substr(start, end - start));
  std::ranges::replace_if(line, [](char byte) { return static_cast<u8>(byte) < ' '; }, ' ');
  const std::size_t column = at - start - std::ranges::count_if(text.substr(start, at - start), continues_character);
  const bool has_lines = text.find('\n') != std::string_view::npos;
  const std::string where = has_lines ? fmt::format("line {}: ", 1 + std::ranges::count(text.substr(0, at), '\n')) : "";
  throw UsageError("{}{}\n  {}\n  {}^", where, message, line, std::string(column, ' '));
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 64;
  if (name.size() > kLongestCompared) return "";
  std::size_t least = std::min((name.size() + 1) / 3, std::size_t{3}) + 1;
  std::string nearest;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestCompared) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

}  // namespace sumac
