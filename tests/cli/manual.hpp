// The fenced blocks of the manual's pages.
#pragma once

#include <string>
#include <vector>

#include "sumac/io/text.hpp"
#include "support/environment.hpp"

namespace sumac::test {

struct FencedBlock {
  /// The last third-level heading before it.
  std::string heading;
  std::string language;
  std::string text;
};

inline std::vector<FencedBlock> fenced_blocks(const std::filesystem::path& path) {
  const std::string page = read_file(path);
  std::vector<FencedBlock> blocks;
  std::string_view heading;
  bool in_block = false;
  for (const std::string_view line : io::split(page, '\n')) {
    if (line.starts_with("```")) {
      in_block = !in_block;
      if (in_block) blocks.push_back({std::string(heading), std::string(line.substr(3)), ""});
    } else if (in_block) {
      blocks.back().text.append(line) += '\n';
    } else if (line.starts_with("### ")) {
      heading = line.substr(4);
    }
  }
  return blocks;
}

}  // namespace sumac::test
