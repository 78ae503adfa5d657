#include "sumac/ops/respell.hpp"

#include <algorithm>
#include <array>

#include "sumac/ops/operation.hpp"

namespace sumac::ops {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

struct Spelling {
  std::string_view program;
  std::string_view library;
};

/// All that the library has besides the operations' own options, and what it says in other words.
constexpr std::array<Spelling, 6> kSpellings = {{{"--dtype", "type"},
                                                 {"--emit", "the emitted column"},
                                                 {"--connectivity", "connectivity"},
                                                 {"--periodic", "periodic"},
                                                 {"--device", "device"},
                                                 {"'sumac calc --help'", "the manual's page on expressions"}}};

/// Whether a word ends where `rest` begins: at a blank or the end, perhaps after punctuation.
bool ends_word(std::string_view rest) {
  const std::size_t next = rest.find_first_not_of(",;.)");
  return next == kNowhere || rest[next] == ' ' || rest[next] == '\n';
}

// Each of these gives the length of what `text` starts with, or 0.

std::size_t flag_length(std::string_view text) {
  const std::size_t length = std::min(text.find_first_not_of("-abcdefghijklmnopqrstuvwxyz"), text.size());
  return text.find_first_not_of('-') == 2 && length > 3 && ends_word(text.substr(length)) ? length : 0;
}

std::size_t quotation_length(std::string_view text) {
  if (!text.starts_with('\'') && !text.starts_with('"')) return 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[0] == '"' && text[at] == '\\')
      ++at;
    else if (text[at] == text[0])
      return at + 1;
  }
  return 0;
}

/// A file's name, with its extension, before a colon.
std::size_t heading_length(std::string_view text) {
  constexpr std::size_t kLongestExtension = 5;
  const std::size_t colon = text.find(": ");
  if (colon == kNowhere) return 0;
  const std::size_t dot = text.find_last_of(". ", colon);
  return dot != kNowhere && text[dot] == '.' && colon - dot <= 1 + kLongestExtension ? colon : 0;
}

std::size_t file_name_length(std::string_view text, std::span<const std::string> file_names) {
  std::size_t length = 0;
  for (const std::string& name : file_names) {
    if (text.starts_with(name)) length = std::max(length, name.size());
  }
  return length;
}

/// The advice for an unknown name ends with two ways to define it that only a shell has.
std::string_view without_shell_advice(std::string_view sentence) {
  if (!sentence.ends_with("=NUMBER") || sentence.find("=PATH, or -D ") == kNowhere) return sentence;
  return sentence.substr(0, sentence.rfind(", or ", sentence.rfind("=PATH")));
}

}  // namespace

std::string spelled_for_cpp(std::string_view word) {
  const auto* const known = std::ranges::find(kSpellings, word, &Spelling::program);
  if (known != kSpellings.end()) return std::string(known->library);
  if (!word.starts_with("--")) return std::string(word);
  std::string keyword(word.substr(2));
  std::ranges::replace(keyword, '-', '_');
  const bool in_library = std::ranges::any_of(
      all_operations(), [&](const Operation& operation) { return operation.own_options.find(word) != nullptr; });
  return in_library ? keyword : "the program's option " + keyword;
}

std::string respell(std::string_view message, std::span<const std::string> file_names, const Spell& spell) {
  // An error in an expression ends with two indented lines: the text, and a caret.
  const std::size_t excerpt = message.ends_with('^') ? std::min(message.find("\n  "), message.size()) : message.size();
  std::string_view rest = without_shell_advice(message.substr(0, excerpt));
  std::string result;
  const auto take = [&](std::size_t length) { return std::exchange(rest, rest.substr(length)).substr(0, length); };
  result += take(heading_length(rest));
  while (!rest.empty()) {
    const bool starts_word = result.empty() || std::string_view(" (\n").find(result.back()) != kNowhere;
    const std::size_t name = starts_word ? file_name_length(rest, file_names) : 0;
    const std::size_t word = starts_word ? std::max(flag_length(rest), quotation_length(rest)) : 0;
    if (word > name)
      result += spell(take(word));
    else
      result += take(std::max<std::size_t>(name, 1));
  }
  return result.append(message.substr(excerpt));
}

}  // namespace sumac::ops
