// The parsers that are our own, each fed arbitrary bytes.
#pragma once

#include <span>
#include <string_view>

namespace sumac::test {

enum class Verdict {
  Read,
  Refused,
  /// The bytes are for another target.
  Foreign,
};

struct FuzzTarget {
  /// Also the folder under inputs/ that has its seeds and past findings.
  std::string_view name;
  /// Any exception that escapes is a finding.
  Verdict (*run)(std::string_view bytes);
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace sumac::test
