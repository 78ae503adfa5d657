#include "array.hpp"

#include <algorithm>

#include "sumac/api/cpp/devices.hpp"
#include "sumac/api/cpp/inputs.hpp"
#include "sumac/io/axes.hpp"

namespace sumac::python {

Array::Array(const std::string& name, const Memory& memory, std::string letters)
    : letters_(std::move(letters)),
      device_(memory.device),
      first_(static_cast<const std::byte*>(memory.samples)),
      keeper_(memory.keeper) {
  if (letters_.size() != memory.lengths.size()) throw std::logic_error("an array needs a letter for each axis");
  for (std::size_t axis = 0; axis < letters_.size(); ++axis) {
    const std::size_t role = kLetters.find(letters_[axis]);
    lengths_.at(role) = memory.lengths[axis];
    strides_.at(role) = memory.lengths[axis] > 1 ? memory.strides[axis] : 0;
  }
  info_ = {fmt::format("the array '{}'", name),
           {lengths_[0], lengths_[1], lengths_[2]},
           memory.type,
           numbered_channel_names(lengths_[3]),
           {},
           {}};
  require_aligned();
}

Array::Array(const v1::Image& of_file) : info_(v1::Term::of(of_file).info), file_(of_file) {
  letters_ = io::numpy_axes_for(info_);
  lengths_ = {info_.shape.width, info_.shape.height, info_.shape.depth, std::ssize(info_.channels), 1};
}

void Array::require_aligned() const {
  if (address() % size_of(info_.dtype) != 0)
    throw UsageError("the samples of {} are not aligned for their type; give a copy", info_.source);
}

Array Array::at(std::uintptr_t address) const {
  Array moved = *this;
  moved.first_ = reinterpret_cast<const std::byte*>(address);  // NOLINT(performance-no-int-to-ptr): from Python.
  moved.keeper_.reset();
  moved.require_aligned();
  return moved;
}

v1::Image Array::wrapped(ImageInfo info, const std::byte* first, i64 z_stride, bool writable) const {
  return v1::wrap_as(std::move(info), first, {strides_[0], strides_[1], z_stride, strides_[3]}, device_, writable);
}

v1::Image Array::image(i64 number, bool writable) const {
  if (file_) return *file_;
  return wrapped(info_, first_ + number * strides_[4] * static_cast<i64>(size_of(info_.dtype)), strides_[2], writable);
}

v1::Image Array::stack(i64 count, bool writable) const {
  ImageInfo info = info_;
  info.shape.depth = count;
  if (!file_) return wrapped(std::move(info), first_, strides_[4], writable);
  const v1::Term& one = v1::Term::of(*file_);
  std::vector<View> planes = one.planes;
  for (View& plane : planes) plane.strides = {1, info.shape.width, 0};
  return v1::Term::make_image(std::move(info), std::move(planes), true, device_, one.owner, one.wide_input);
}

Buffer Array::memory() const {
  const Band one = v1::span_of({lengths_[0], lengths_[1], lengths_[2], lengths_[3]},
                               {strides_[0], strides_[1], strides_[2], strides_[3]});
  const i64 last = (images() - 1) * strides_[4];
  const auto size = static_cast<i64>(size_of(info_.dtype));
  return Buffer::borrow(first_ + (one.first + std::min<i64>(last, 0)) * size, (one.count + std::abs(last)) * size);
}

Array Array::safe_from(const Array& output) const {
  const bool is_same = first_ == output.first_ && strides_ == output.strides_ && lengths_ == output.lengths_ &&
                       info_.dtype == output.info_.dtype;
  if (file_ || is_same || !overlap(memory(), output.memory())) return *this;
  const auto copy = std::make_shared<Buffer>(v1::copy_of(memory(), device_));
  Array safe = *this;
  safe.first_ = copy->data() + (first_ - memory().data());
  safe.keeper_ = copy;
  return safe;
}

std::string name_of(v1::Device device) { return device.gpu ? fmt::format("cuda:{}", *device.gpu) : "the CPU"; }

}  // namespace sumac::python
