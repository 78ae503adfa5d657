// Runs during the build, and writes the manual page and the completions into the current folder.
#include "describe.hpp"

#include "sumac/batch/console.hpp"
#include "sumac/io/output.hpp"

int main() try {
  using namespace sumac;
  for (const auto& [name, text] : {std::pair{"sumac.1", cli::manual_page()},
                                   {"sumac.bash", cli::bash_completion()},
                                   {"_sumac", cli::zsh_completion()}}) {
    io::Output file(name);
    file.write(text);
    file.commit();
  }
} catch (const std::exception& error) {
  sumac::batch::print_message(error.what());
  return 1;
}
