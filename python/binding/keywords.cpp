#include "keywords.hpp"

#include <algorithm>

#include "command.hpp"
#include "job_options.hpp"
#include "sumac/ops/respell.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::python {
namespace {

std::string keyword_for(std::string_view flag) {
  std::string name(flag.substr(2));
  std::ranges::replace(name, '-', '_');
  return name == "with" ? "with_" : name;
}

/// Arrays and constants are keywords by their own names, and the rest serve only files in batches or streams.
bool is_left_out(std::string_view flag) {
  constexpr std::array kFlags = {"-D", "--output", "--force", "--extent", "--stack", "--json"};
  return std::ranges::count(kFlags, flag) > 0;
}

std::vector<const ops::OptionGroup*> groups_of(const std::string& function) {
  if (function == "load") return {&cli::kInputOptions};
  if (function == "save") return {&ops::result_options(), &cli::kOutputOptions};
  if (function == "info") return {&ops::operation_named("info").own_options, &cli::kInputOptions};
  std::vector<const ops::OptionGroup*> groups = cli::command_named(function).option_groups();
  for (const ops::OptionGroup* of_job : cli::with_job_options({})) std::erase(groups, of_job);
  return groups;
}

}  // namespace

std::vector<Keyword> keywords_of(const std::string& function) {
  std::vector<Keyword> keywords;
  for (const ops::OptionGroup* group : groups_of(function)) {
    for (const ops::Option& option : group->options) {
      if (!is_left_out(option.name)) keywords.push_back({keyword_for(option.name), &option});
    }
  }
  return keywords;
}

std::string in_python(std::string_view text, const std::string& function) {
  return ops::respell(text, {}, [&](std::string_view word) -> std::string {
    if (word == "'sumac calc --help'") return "help(sumac.calc)";
    if (!word.starts_with("--")) return std::string(word);
    const std::string name = keyword_for(word);
    const bool is_known = function == "run" || name == "axes" || name == "device" ||
                          std::ranges::count(keywords_of(function), name, &Keyword::name) > 0;
    return is_known ? name + '=' : "the program's option " + name;
  });
}

}  // namespace sumac::python
