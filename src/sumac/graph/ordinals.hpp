// Samples as unsigned numbers in the same order, for the steps that only compare them.
#pragma once

#include <optional>

#include "sumac/graph/graph.hpp"

namespace sumac {

class Ordinals {
 public:
  /// In the first of u8, u16, u32 and u64 that serves and is not below `narrowest`. With `spare`, the type's greatest
  /// number stands for NaN, and for no other sample.
  Ordinals(Value samples, bool spare, DType narrowest = DType::U8);

  Value codes() const { return codes_; }
  /// The samples that some of these codes stand for, in the samples' own type.
  Value samples_of(Value codes) const;

 private:
  Value samples_;
  /// If the codes count up from a whole number: that number.
  std::optional<f64> low_;
  Value codes_;
};

}  // namespace sumac
