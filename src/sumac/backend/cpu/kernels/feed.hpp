#pragma once

#include <cstddef>

#include "sumac/plan/feed.hpp"

namespace sumac::cpu {

struct Samples {
  const std::byte* values = nullptr;
  /// For a product.
  const std::byte* factors = nullptr;
};

}  // namespace sumac::cpu
