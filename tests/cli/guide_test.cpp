// Runs the blocks of the manual's pages in turn, and compares what they print and draw with what the pages show.
#include <fmt/core.h>

#include <algorithm>

#include "cli/shell.hpp"
#include "sumac/io/text.hpp"

namespace sumac::test {

TEST_CASE("the guide shows what its blocks print and draw") {
  const std::filesystem::path docs = programs_folder() / "docs";
  const Shell sh;
  sh.ok(fmt::format("ln -s '{}' data; ln -s '{}' shown", (programs_folder() / "data").string(),
                    (docs / "guide").string()));

  const std::string page = read_file(docs / "guide.md");
  std::string_view fence;
  std::string block;
  std::string printed;
  int blocks_run = 0;
  for (const std::string_view line : io::split(page, '\n')) {
    if (!line.starts_with("```")) {
      block.append(line) += '\n';
      continue;
    }
    INFO(block);
    if (fence == "```text") CHECK(std::exchange(printed, "") == block);
    if (fence == "```sh") {
      CHECK(printed.empty());
      printed = sh.ok(block);
      ++blocks_run;
    }
    fence = line;
    block.clear();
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
    const std::string page = read_file(entry.path());
    bool in_block = false;
    bool goes_on = false;
    std::string script;
    std::string shown;
    for (const std::string_view line : io::split(page, '\n')) {
      if (in_block && line == "```") {
        INFO(entry.path().filename() << ": " << script);
        CHECK(sh.run("exec 2>&1\n" + std::exchange(script, "")).out == std::exchange(shown, ""));
        ++examples;
      } else if (in_block && (goes_on || line.starts_with("$ "))) {
        script.append(line.substr(goes_on ? 0 : 2)) += '\n';
        goes_on = line.ends_with('\\') || std::ranges::count(script, '\'') % 2 == 1;
      } else if (in_block) {
        shown.append(line) += '\n';
      }
      if (line.starts_with("```")) in_block = line == "```console";
    }
  }
  CHECK(examples > 40);
}

}  // namespace sumac::test
