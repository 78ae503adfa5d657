// What the CUDA Toolkit itself offers, queued on the stream that the CUDA back end uses. Buffers are on the device.
#pragma once

#include <functional>

#include "sumac/core/buffer.hpp"
#include "sumac/core/dtype.hpp"
#include "sumac/core/shape.hpp"

namespace sumac::bench {

using Allocate = std::function<Buffer(std::size_t bytes)>;

void copy_on_gpu(const Buffer& to, const Buffer& from);

/// Scans the rows, transposes, and does both again. `type` is the table's: u32 or i64 of u8 samples, or f64 of f32.
Buffer thrust_table(const Buffer& samples, const Shape& shape, DType type, const Allocate& allocate);

/// NPP's padded 32-bit table of u8 samples. It is empty if NPP is not installed, or refuses.
Buffer npp_table(const Buffer& samples, const Shape& shape, const Allocate& allocate);

}  // namespace sumac::bench
