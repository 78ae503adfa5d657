#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "command.hpp"
#include "describe.hpp"
#include "sumac/io/text.hpp"

namespace sumac::cli {
namespace {

/// A line that prints as it is written, so that it can be pasted into a shell.
std::string line(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '"': escaped += "\\(dq"; break;
      case '^': escaped += "\\(ha"; break;
      case '~': escaped += "\\(ti"; break;
      default: escaped += letter;
    }
  }
  return escaped + '\n';
}

std::string item(std::string_view term, std::string_view meaning) { return ".TP\n.B " + line(term) + line(meaning); }

/// In the help, a row of a table is indented and has a gap after its term. A deeper indent continues it.
std::string paragraphs(std::string_view description) {
  std::string text;
  for (const std::string_view row : io::split(description, '\n')) {
    const std::size_t gap = row.find("  ", 2);
    if (row.find_first_not_of(' ') == 2 && gap != std::string_view::npos)
      text += item(row.substr(2, gap - 2), io::trim(row.substr(gap)));
    else
      text += row.empty() ? ".PP\n" : line(io::trim(row));
  }
  return text;
}

std::string items_of(const OptionGroup& group) {
  std::string text;
  for (const Option& option : group.options) {
    const std::string names =
        fmt::format("{}{}{} {}", option.alias, option.alias.empty() ? "" : ", ", option.name, option.value);
    text += item(io::trim(names), option.help_with_default());
  }
  return text;
}

std::string section_of(const Command& command) {
  std::string text = ".SS " + line(command.usage()) + line(fmt::format("{}.", command.summary)) + ".PP\n" +
                     paragraphs(command.description) + items_of(command.own_options);
  std::vector<std::string_view> titles;
  titles.reserve(command.shared_options.size());
  for (const OptionGroup* group : command.shared_options)
    titles.push_back(group->title.substr(0, group->title.find(" (")));
  if (!titles.empty()) text += ".PP\n" + line(fmt::format("Shared options: {}.", fmt::join(titles, ", ")));
  for (const std::string_view example : command.examples) text += ".IP $ 2\n" + line(example);
  return text;
}

}  // namespace

std::string manual_page() {
  std::string text = fmt::format(".TH SUMAC 1 \"\" \"sumac {}\"\n.nh\n.ds AD l\n.ad l\n", kAbout.version);
  text += ".SH NAME\nsumac \\- " + line(kAbout.summary) + ".SH SYNOPSIS\n";
  for (const std::string_view usage :
       std::initializer_list<std::string_view>{kAbout.usage, "sumac [COMMAND] --help", "sumac --version"})
    text += line(usage) + ".br\n";

  text += ".SH COMMANDS\n";
  std::vector<const OptionGroup*> shared;
  for (const Command& command : all_commands()) {
    text += section_of(command);
    for (const OptionGroup* group : command.shared_options) {
      if (std::ranges::count(shared, group) == 0) shared.push_back(group);
    }
  }
  text += ".SH SHARED OPTIONS\n";
  for (const OptionGroup* group : shared) text += ".SS " + line(group->title) + items_of(*group);

  return text + ".SH EXIT STATUS\n" + line(fmt::format("{}.", kAbout.exit_status)) + ".SH FILES\n" +
         item("$XDG_CACHE_HOME/sumac or ~/.cache/sumac", "Compiled GPU kernels. It is safe to delete.") +
         item("share/doc/sumac", "The full manual, below the prefix that sumac is installed in.");
}

}  // namespace sumac::cli
