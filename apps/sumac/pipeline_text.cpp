#include "pipeline_text.hpp"

#include <algorithm>

#include "sumac/core/error.hpp"

namespace sumac::cli {
namespace {

constexpr std::string_view kEndsWord = " \t\r\n|";

char take(std::string_view& text) { return std::exchange(text, text.substr(1)).front(); }

void read_quoted(std::string_view& text, char quote, std::string& word) {
  while (!text.empty()) {
    const char letter = take(text);
    if (letter == quote) return;
    const bool escapes = quote == '"' && letter == '\\' && text.find_first_of("\"\\$`") == 0;
    word += escapes ? take(text) : letter;
  }
  throw UsageError("the pipeline opens a {} quote and does not close it", quote);
}

bool skip_line_continuation(std::string_view& text) {
  if (!text.starts_with("\\\n") && !text.starts_with("\\\r\n")) return false;
  text.remove_prefix(text.find('\n') + 1);
  return true;
}

std::string read_word(std::string_view& text) {
  std::string word;
  while (!text.empty() && kEndsWord.find(text.front()) == std::string_view::npos) {
    if (skip_line_continuation(text)) continue;
    const char letter = take(text);
    if (letter == '\'' || letter == '"')
      read_quoted(text, letter, word);
    else
      word += letter == '\\' && !text.empty() ? take(text) : letter;
  }
  return word;
}

}  // namespace

std::vector<std::vector<std::string>> split_pipeline(std::string_view text) {
  std::vector<std::vector<std::string>> stages(1);
  while (!text.empty()) {
    if (skip_line_continuation(text)) continue;
    if (text.front() == '#')
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    else if (kEndsWord.find(text.front()) == std::string_view::npos)
      stages.back().push_back(read_word(text));
    else if (take(text) == '|')
      stages.emplace_back();
  }
  if (std::ranges::any_of(stages, [](const auto& words) { return words.empty(); }))
    throw UsageError("a stage of the pipeline is empty; put an expression that holds || in quotes");
  return stages;
}

}  // namespace sumac::cli
