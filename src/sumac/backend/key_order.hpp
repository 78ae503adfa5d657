// An OrderStep on the host: each row's codes are gathered side by side, and then selected from. Rows that do not fit in
// memory together wait in a scratch file, in groups that do.
#pragma once

#include <memory>

#include "sumac/backend/backend.hpp"

namespace sumac {

class KeyOrder {
 public:
  /// For the first band.
  static std::shared_ptr<KeyOrder> start(const OrderStep& step, const Frame& frame, Backend& backend);
  virtual ~KeyOrder() = default;

  /// Takes some pixels, whose codes are of the step's type. Any threads may call it at once.
  virtual void add(std::span<const u32> rows, const std::byte* codes) = 0;
  /// Fills the step's results.
  virtual void finish(Frame& frame) = 0;
};

}  // namespace sumac
