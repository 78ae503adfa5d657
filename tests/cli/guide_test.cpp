// Runs the blocks of the manual's pages in turn, and compares what they print and draw with what the pages show.
#include <fmt/core.h>

#include <algorithm>

#include "cli/manual.hpp"
#include "cli/shell.hpp"
#include "sumac/io/text.hpp"

namespace sumac::test {
namespace {

/// A console block's commands, and what it shows them printing.
std::pair<std::string, std::string> typed_and_shown(std::string_view block) {
  std::string script;
  std::string shown;
  bool goes_on = false;
  for (const std::string_view line : io::split(block.substr(0, block.size() - 1), '\n')) {
    if (goes_on || line.starts_with("$ ")) {
      script.append(line.substr(goes_on ? 0 : 2)) += '\n';
      goes_on = line.ends_with('\\') || std::ranges::count(script, '\'') % 2 == 1;
    } else {
      shown.append(line) += '\n';
    }
  }
  return {script, shown};
}

}  // namespace

TEST_CASE("the guide shows what its blocks print and draw") {
  const std::filesystem::path docs = programs_folder() / "docs";
  const Shell sh;
  sh.ok(fmt::format("ln -s '{}' data; ln -s '{}' shown", (programs_folder() / "data").string(),
                    (docs / "guide").string()));

  std::string printed;
  int blocks_run = 0;
  for (const FencedBlock& block : fenced_blocks(docs / "guide.md")) {
    INFO(block.text);
    if (block.language == "text") CHECK(std::exchange(printed, "") == block.text);
    if (block.language == "sh") {
      CHECK(printed.empty());
      printed = sh.ok(block.text);
      ++blocks_run;
    }
  }
  CHECK(printed.empty());
  CHECK(blocks_run > 10);

  for (const auto& picture : std::filesystem::directory_iterator(docs / "guide")) {
    const std::string name = picture.path().filename();
    INFO(name);
    CHECK((sh.read_image("out/" + name).channels == sh.read_image("shown/" + name).channels));
  }
}

TEST_CASE("the reference pages show what their examples print") {
  int examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator(programs_folder() / "docs")) {
    if (entry.path().extension() != ".md") continue;
    const Shell sh;
    sh.ok(fmt::format("cp -rL '{}' data", (programs_folder() / "data").string()));
    for (const FencedBlock& block : fenced_blocks(entry.path())) {
      if (block.language != "console") continue;
      const auto [script, shown] = typed_and_shown(block.text);
      INFO(entry.path().filename() << ": " << script);
      CHECK(sh.run("exec 2>&1\n" + script).out == shown);
      ++examples;
    }
  }
  CHECK(examples > 40);
}

}  // namespace sumac::test
