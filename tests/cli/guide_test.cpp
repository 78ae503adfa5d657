// Runs the blocks of docs/guide.md in turn, and compares what they print and draw with what the page shows.
#include <fmt/core.h>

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

}  // namespace sumac::test
