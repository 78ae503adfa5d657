#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "job_options.hpp"
#include "jobs.hpp"
#include "parser.hpp"
#include "sumac/batch/console.hpp"
#include "sumac/batch/listing.hpp"
#include "sumac/io/output.hpp"

namespace sumac::cli {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kMisused = 2 };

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

bool carry_out(const Command& command, Arguments& arguments) {
  try {
    return command.act != nullptr ? command.act(arguments) : run_stages({stage_of(command, arguments)}, arguments);
  } catch (const UsageError& error) {
    if (is_identifier(arguments.script) || !batch::path_exists(arguments.script)) throw;
    throw UsageError("{0}\n{1} is a file, but the {2} comes first; to read that from a file, write @{1}", error.what(),
                     arguments.script, command.script);
  }
}

ExitStatus run(std::vector<std::string> words) {
  const auto first = find_command(words);
  if (first == words.end()) throw UsageError("give a command\n\n{}", general_help());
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
  return carry_out(command, arguments) ? kDone : kFailed;
}

ExitStatus fail(ExitStatus status, std::string_view message) {
  batch::print_message(message);
  return status;
}

}  // namespace
}  // namespace sumac::cli

int main(int argc, char** argv) {
  using namespace sumac;
  using namespace sumac::cli;
  // The driver starts sooner with one queue to the GPU than with its usual eight. The user's own setting stays.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  // By default the heap would hand each item's scratch memory back to the system, and the next would fault it in again.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  try {
    io::guard_outputs_against_signals();
    return run({argv + std::min(argc, 1), argv + argc});
  } catch (const io::ClosedPipe&) {
    return kDone;
  } catch (const UsageError& error) {
    return fail(kMisused, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kFailed, "out of memory; give a lower --max-memory, or fewer --threads");
  } catch (const std::runtime_error& error) {
    return fail(kFailed, error.what());
  } catch (const std::exception& error) {
    return fail(kFailed, std::string("this is a bug in sumac, please report it: ") + error.what());
  }
}
