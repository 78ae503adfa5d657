#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "describe.hpp"
#include "job_options.hpp"

namespace sumac::cli {
namespace {

constexpr Option kHelpOption = {"--help", Takes::Nothing, "", "Show the help"};
constexpr Option kVersionOption = {"--version", Takes::Nothing, "", "Show the version"};

bool takes_path(const Option& option) { return option.value == "PATH" || option.value == "FILE"; }

/// The values to offer, separated by spaces. A word with a capital stands for something, and is not offered.
std::string words_for(const Option& option) {
  std::vector<std::string_view> words = option.all_choices();
  if (option.value == "FORMAT") {
    for (const io::Format& format : io::all_formats()) {
      if (format.writes_images() || format.writes_lists()) words.emplace_back(format.extensions.front());
    }
  }
  std::erase_if(words, [](std::string_view word) { return std::ranges::any_of(word, ::isupper); });
  return fmt::format("{}", fmt::join(words, " "));
}

/// Those of a command, or without one those that may come before it. Each alias is an option of its own.
std::vector<Option> options_of(const Command* command) {
  std::vector<Option> options = {kHelpOption};
  if (command == nullptr) options.push_back(kVersionOption);
  for (const OptionGroup* group : command == nullptr ? std::vector{&kDeviceOptions} : command->option_groups()) {
    for (const Option& option : group->options) {
      options.push_back(option);
      if (!option.alias.empty()) options.emplace_back(option).name = option.alias;
    }
  }
  return options;
}

std::string bash_case(const Command* command) {
  std::string flags;
  std::string valued;
  for (const Option& option : options_of(command)) {
    if (option.takes == Takes::Nothing)
      flags += fmt::format(" {}", option.name);
    else
      valued += fmt::format(" [{}]='{}'", option.name, takes_path(option) ? "/" : words_for(option));
  }
  return fmt::format("    '{}') flags='{}' values=({} ) ;;\n", command == nullptr ? "" : command->name, flags, valued);
}

/// Within single quotes, and with a backslash before each of `special`.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return result;
}

std::string zsh_specs(const Command* command) {
  std::string specs;
  for (const Option& option : options_of(command)) {
    const bool joins_value = option.takes != Takes::Nothing && option.name.starts_with("--");
    specs += fmt::format(" \\\n      '{}{}{}[{}]", option.repeatable ? "*" : "", option.name, joins_value ? "=" : "",
                         escaped(option.help_with_default(), "[]"));
    if (option.takes != Takes::Nothing) {
      const std::string words = words_for(option);
      specs += fmt::format(":{}:{}", escaped(option.value, ":"),
                           takes_path(option) ? "_files"
                           : words.empty()    ? " "
                                              : '(' + words + ')');
    }
    specs += '\'';
  }
  return specs;
}

}  // namespace

std::string bash_completion() {
  std::string names;
  std::string cases = bash_case(nullptr);
  for (const Command& command : all_commands()) {
    names += fmt::format("{} ", command.name);
    cases += bash_case(&command);
  }
  return fmt::format(R"(# Completes sumac's command lines in bash.
_sumac() {{
  local commands=' {}' word command='' flags offers option=$3
  local -A values  # What each option's value may be; a slash stands for a path.
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ -z $command && $commands == *" $word "* ]]; then command=$word; fi
  done
  case $command in
{}  esac

  if [[ $option == = ]]; then option=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if [[ $option == -* && ${{values[$option]+set}} ]]; then
    offers=${{values[$option]}}
  elif [[ $2 == -* ]]; then
    offers="$flags ${{!values[*]}}"
  elif [[ $command ]]; then
    offers=/
  else
    offers=$commands
  fi
  if [[ $offers == / ]]; then compopt -o default; else mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$2"); fi
}}
complete -F _sumac sumac
)",
                     names, cases);
}

std::string zsh_completion() {
  std::string summaries;
  std::string cases;
  for (const Command& command : all_commands()) {
    summaries += fmt::format("\n  '{}:{}'", command.name, escaped(command.summary, ""));
    cases += fmt::format("  arguments:{})\n    _arguments -S{}{}{} && result=0 ;;\n", command.name, zsh_specs(&command),
                         command.script.empty() ? "" : fmt::format(" '1:{}: '", command.script),
                         command.operands.empty() ? "" : " '*:input:_sumac_input'");
  }
  return fmt::format(R"(#compdef sumac
local curcontext=$curcontext state state_descr line result=1
local -A opt_args
local -a subcommands=({}
)
_sumac_input() {{ compset -P 1 '[[:IDENT:]]##='; _files "$@" }}

_arguments -C{} \
      '(-)1: :->command' '(-)*:: :->arguments' && result=0
case $state:$words[1] in
  command:*) _describe command subcommands && result=0 ;;
{}esac
return result
)",
                     summaries, zsh_specs(nullptr), cases);
}

}  // namespace sumac::cli
