// The two ways in which readers and writers use threads. They keep oneTBB's headers out of the other files.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

#include "sumac/core/shape.hpp"

namespace sumac::io {

/// How many items make a band: enough to repay a task, and few enough to stay in the level 2 cache.
inline i64 items_in_band(std::size_t item_bytes) {
  constexpr std::size_t kBandBytes = 256 << 10;
  return static_cast<i64>(std::max<std::size_t>(1, kBandBytes / std::max<std::size_t>(1, item_bytes)));
}

/// What --threads allows.
int thread_count();

/// Covers `items` with bands of `band_size`, in any order.
void for_each_band(i64 items, i64 band_size, const std::function<void(Band)>& work);

/// Encodes bands in parallel, and passes on their bytes in order. `encode` gets a string with an earlier band's bytes.
void encode_in_order(i64 items, i64 band_size, const std::function<void(Band, std::string&)>& encode,
                     const std::function<void(std::string_view)>& emit);

}  // namespace sumac::io
