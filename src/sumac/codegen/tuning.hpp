#pragma once
#include <cstdlib>
namespace sumac::gpu {
inline int tuned(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : usual;
}
inline constexpr int kThreads = 256;
}  // namespace sumac::gpu
