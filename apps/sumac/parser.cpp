#include "parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "sumac/batch/listing.hpp"
#include "sumac/lang/syntax.hpp"

namespace sumac::cli {
namespace {

constexpr std::size_t kHelpColumn = 28;

void declare_options(CLI::App& app, const Command& command) {
  for (const OptionGroup* group : command.option_groups()) {
    for (const Option& option : group->options) {
      const std::string names = fmt::format("{}{}{}", option.alias, option.alias.empty() ? "" : ",", option.name);
      const std::string help = option.help_with_default();
      CLI::Option* declared =
          option.takes == Takes::Nothing ? app.add_flag(names, help) : app.add_option(names, CLI::callback_t(), help);
      declared->group(std::string(group->title));
      if (option.takes != Takes::Nothing) declared->option_text(std::string(option.value));
      if (option.repeatable) declared->take_all();
    }
  }
}

/// CLI11 would take the expression `-a^2` for an option, so it gets only the words that the tables declare.
class Sorter {
 public:
  Sorter(const Command& command, std::span<const std::string> words) : command_(command), words_(words) {
    while (!words_.empty() && !wants_help) {
      const std::string& word = take();
      if (word == "--") {
        while (!words_.empty()) operands.push_back(take());
      } else if (word == "--help" || word == "-h") {
        wants_help = true;
      } else if (!take_option(word)) {
        add_operand(word);
      }
    }
  }

  std::vector<std::string> options;
  std::vector<std::string> operands;
  bool wants_help = false;

 private:
  const std::string& take() { return std::exchange(words_, words_.subspan(1)).front(); }

  bool take_option(const std::string& word) {
    std::string name = word;
    std::optional<std::string> value;
    if (const std::size_t equals = word.find('='); word.starts_with("--") && equals != std::string::npos) {
      name = word.substr(0, equals);
      value = word.substr(equals + 1);
    } else if (word.starts_with("-D") && ops::parse_assignment(word.substr(2))) {
      name = "-D";
      value = word.substr(2);
    }
    const Option* option = command_.find_option(name);
    if (option == nullptr) return false;
    options.emplace_back(option->name);
    if (option->takes == Takes::Nothing) {
      if (value) throw UsageError("{} takes no value", name);
      return true;
    }
    if (!value && !words_.empty() && command_.find_option(words_.front()) == nullptr) value = take();
    if (!value || value->empty()) throw UsageError("{0} needs a value: {0} {1}", name, option->value);
    options.push_back(*value);
    return true;
  }

  void add_operand(const std::string& word) {
    const bool is_script = !command_.script.empty() && operands.empty();
    // `--a` is an expression, but `--chanels` is far more likely a mistake.
    const bool like_option = is_script ? word.starts_with("--") && word.size() > 3 &&
                                             word.find_first_not_of("-abcdefghijklmnopqrstuvwxyz") >= word.find('=')
                                       : word.starts_with('-') && word != "-" && !batch::path_exists(word);
    if (like_option) refuse_option(word);
    operands.push_back(word);
  }

  [[noreturn]] void refuse_option(const std::string& word) const {
    std::vector<std::string> names;
    for (const OptionGroup* group : command_.option_groups()) {
      for (const Option& option : group->options) {
        if (option.name.starts_with("--")) names.emplace_back(option.name);
      }
    }
    const std::string nearest = suggestion(word.substr(0, word.find('=')), names);
    throw UsageError("{0} has no option {1}{2} See 'sumac {0} --help'", command_.name, word,
                     nearest.empty() ? "." : nearest);
  }

  const Command& command_;
  std::span<const std::string> words_;
};

}  // namespace

Arguments parse(const Command& command, std::span<const std::string> words) {
  Sorter sorted(command, words);
  Arguments arguments;
  if (sorted.wants_help) {
    arguments.options["--help"] = {""};
    return arguments;
  }

  CLI::App app;
  declare_options(app, command);
  try {
    app.parse(std::vector<std::string>(sorted.options.rbegin(), sorted.options.rend()));
  } catch (const CLI::ArgumentMismatch& error) {
    // Each option has its value by now, so this is one given twice.
    throw UsageError("{} is given twice; give it once", ops::split_at(':', error.what()).front());
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see 'sumac {} --help'", error.what(), command.name);
  }
  for (const CLI::Option* option : app.parse_order()) arguments.options[option->get_name()] = option->results();

  arguments.operands = std::move(sorted.operands);
  if (!command.script.empty()) {
    if (arguments.operands.empty())
      throw UsageError("{} needs its {}, as in: {}", command.name, command.script, command.examples.front());
    arguments.script = arguments.operands.front();
    arguments.operands.erase(arguments.operands.begin());
  }
  return arguments;
}

std::string help_for(const Command& command) {
  std::string text =
      fmt::format("{}\n\nUsage: {}\n\n{}\n\nExamples:\n", command.summary, command.usage(), command.description);
  for (const std::string_view example : command.examples) text += fmt::format("  {}\n", example);

  CLI::App app;
  app.set_help_flag();
  declare_options(app, command);
  CLI::Formatter formatter;
  formatter.column_width(kHelpColumn);
  return text + formatter.make_groups(&app, CLI::AppFormatMode::Normal);
}

std::string general_help() {
  std::string text = fmt::format("{}.\n\nUsage: {}\n\nCommands:\n", kAbout.summary, kAbout.usage);
  for (const Command& command : all_commands()) text += fmt::format("  {:<9}{}\n", command.name, command.summary);
  text += "\n'sumac COMMAND --help' gives a command's options and examples, and 'sumac --version' the version.\n";
  text +=
      "'sumac calc --help' describes expressions. An output is named with -o, and its extension gives the format.\n";
  return text + fmt::format("Exit status: {}.\n", kAbout.exit_status);
}

}  // namespace sumac::cli
