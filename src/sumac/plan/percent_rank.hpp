// NVRTC reads this file too.
#pragma once

#include "sumac/core/samples.hpp"

namespace sumac {

/// Which of a window's samples is that percentile, counted from 0 in order. With no samples, 0.
SUMAC_INLINE i64 percent_rank(i64 samples, f64 percent) {
  const auto rank = static_cast<i64>(static_cast<f64>(samples) * percent / 100);
  return rank > 0 && rank == samples ? rank - 1 : rank;
}

}  // namespace sumac
