// Words to arguments, and the help. Only this uses CLI11.
#pragma once

#include <span>
#include <string>

#include "command.hpp"

namespace sumac::cli {

/// If the words ask for help, the arguments hold "--help" and nothing else.
Arguments parse(const Command& command, std::span<const std::string> words);

std::string help_for(const Command& command);
std::string general_help();

}  // namespace sumac::cli
