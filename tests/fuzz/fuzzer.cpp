// libFuzzer's entry point. SUMAC_FUZZ_TARGET names the target; scripts/fuzz sets it.
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "fuzz/targets.hpp"

namespace {

const sumac::test::FuzzTarget& chosen_target() {
  const char* name = std::getenv("SUMAC_FUZZ_TARGET");
  for (const sumac::test::FuzzTarget& target : sumac::test::fuzz_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  throw std::invalid_argument("SUMAC_FUZZ_TARGET names no target");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto run = chosen_target().run;
  constexpr int kLeaveOutOfCorpus = -1;
  return run({reinterpret_cast<const char*>(bytes), size}) == sumac::test::Verdict::Foreign ? kLeaveOutOfCorpus : 0;
}
