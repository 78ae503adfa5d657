#include <algorithm>

#include "job_options.hpp"
#include "jobs.hpp"
#include "parser.hpp"
#include "process.hpp"
#include "sumac/batch/console.hpp"
#include "sumac/batch/listing.hpp"
#include "sumac/io/output.hpp"

namespace sumac::cli {
namespace {

/// Options such as --device may come before the command.
std::vector<std::string>::iterator find_command(std::vector<std::string>& words) {
  auto word = words.begin();
  while (word != words.end()) {
    const Option* option = kDeviceOptions.find(word->substr(0, word->find('=')));
    if (option == nullptr) break;
    const bool value_follows = option->takes != Takes::Nothing && *word == option->name && word + 1 != words.end();
    word += value_follows ? 2 : 1;
  }
  return word;
}

ExitStatus fail(ExitStatus status, std::string_view message, std::string_view more_lines = {}) {
  batch::print_message_before(message, more_lines);
  return status;
}

ExitStatus carry_out(const Command& command, Arguments& arguments) {
  try {
    const bool succeeded =
        command.act != nullptr ? command.act(arguments) : run_stages({stage_of(command, arguments)}, arguments);
    return succeeded ? kDone : kFailed;
  } catch (const UsageError& error) {
    if (is_identifier(arguments.script) || !batch::path_exists(arguments.script)) throw;
    return fail(
        kMisused, error.what(),
        fmt::format(
            "{0} is a file, but the {1} comes first, before the inputs; if this file holds the {1}, write @{0}\n",
            batch::without_controls(arguments.script), command.script));
  }
}

ExitStatus run(std::vector<std::string> words) {
  const auto first = find_command(words);
  if (first == words.end()) return fail(kMisused, "give a command", "\n" + general_help());
  const std::string name = std::move(*first);
  words.erase(first);
  if (name == "--version") {
    print(fmt::format("sumac {}\n", kAbout.version));
    return kDone;
  }
  if (name == "--help" || name == "-h" || name == "help") {
    print(words.empty() ? general_help() : help_for(command_named(words.front())));
    return kDone;
  }

  const Command& command = command_named(name);
  Arguments arguments = parse(command, words);
  if (arguments.has("--help")) {
    print(help_for(command));
    return kDone;
  }
  return carry_out(command, arguments);
}

}  // namespace
}  // namespace sumac::cli

int main(int argc, char** argv) {
  using namespace sumac;
  using namespace sumac::cli;
  try {
    set_up_process();
    return run({argv + std::min(argc, 1), argv + argc});
  } catch (const io::ClosedPipe&) {
    return kDone;
  } catch (const UsageError& error) {
    return fail(kMisused, error.what());
  } catch (const std::exception& failure) {
    return fail(kFailed, message_for(failure));
  }
}
