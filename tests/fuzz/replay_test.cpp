#include <filesystem>

#include "fuzz/targets.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {

TEST_CASE("the fuzzers' seeds are read, and their past findings are read or refused as their names say") {
  for (const FuzzTarget& target : fuzz_targets()) {
    int inputs = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(std::filesystem::path(SUMAC_FUZZ_INPUTS) / target.name)) {
      INFO(file.path());
      const bool is_bad = file.path().filename().native().starts_with("refused-");
      CHECK(target.run(read_file(file.path())) == (is_bad ? Verdict::Refused : Verdict::Read));
      ++inputs;
    }
    CHECK(inputs > 0);
  }
}

}  // namespace sumac::test
