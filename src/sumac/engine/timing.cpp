#include "sumac/engine/timing.hpp"

#include <fmt/core.h>

namespace sumac {

std::string Timings::report(const std::string& device) const {
  constexpr std::array kNames = {"start-up", "decode", "transfer", "compute", "encode"};
  std::string text;
  for (std::size_t i = 0; i < kNames.size(); ++i) text += fmt::format("{} {:.1f} ms, ", kNames[i], 1e3 * seconds_[i]);
  return fmt::format("{}total {:.1f} ms, device {}", text, 1e3 * total_.seconds(), device);
}

}  // namespace sumac
