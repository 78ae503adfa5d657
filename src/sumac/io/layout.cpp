#include "sumac/io/layout.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sumac/core/error.hpp"

namespace sumac::io {

Layout Layout::interleaved(const Shape& shape, std::size_t channels, DType dtype) {
  const auto size = static_cast<i64>(size_of(dtype));
  const i64 pixel = size * static_cast<i64>(channels);
  return {
      .dtype = dtype, .steps = {pixel, pixel * shape.width, pixel * shape.width * shape.height}, .channel_step = size};
}

void Layout::flip(int axis, i64 length) {
  offset += (length - 1) * steps[axis];
  steps[axis] = -steps[axis];
}

Layout Layout::at_frame(i64 frame) const {
  Layout one = *this;
  one.offset += frame * std::exchange(one.frame_step, 0);
  return one;
}

i64 Layout::offset_of(const Triple& pixel) const {
  return std::inner_product(pixel.begin(), pixel.end(), steps.begin(), offset);
}

Layout::Field Layout::field(std::size_t channel) const {
  return fields.empty() ? Field{static_cast<i64>(channel) * channel_step, dtype} : fields[channel];
}

void require_bytes(std::size_t present, f64 needed) {
  if (needed <= static_cast<f64>(present)) return;
  throw Error("the file is cut short: it has {} of the {:.0f} bytes it should. Copy or export it again", present,
              needed);
}

f64 end_of(const Layout& layout, const Shape& shape, std::size_t channels) {
  const auto reach = [](i64 step, i64 length) {
    return std::max(0.0, static_cast<f64>(step) * static_cast<f64>(length - 1));
  };
  const Layout::Field last = layout.field(channels - 1);
  f64 end = static_cast<f64>(layout.offset) + std::max(0.0, static_cast<f64>(last.offset)) +
            static_cast<f64>(size_of(last.dtype));
  for (int axis = 0; axis < 3; ++axis) end += reach(layout.steps[axis], shape[axis]);
  return end;
}

}  // namespace sumac::io
