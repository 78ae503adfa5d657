// The command line's tables in the languages of man, bash and zsh.
#pragma once

#include <string>

namespace sumac::cli {

std::string manual_page();
std::string bash_completion();
std::string zsh_completion();

}  // namespace sumac::cli
