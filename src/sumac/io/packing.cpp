#include "sumac/io/packing.hpp"

#include <algorithm>
#include <memory>

#include "sumac/io/bytes.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

void merge_widened(const Pixels& pixels, DType type, std::byte* bytes) {
  const auto size = static_cast<i64>(size_of(type));
  const i64 step = size * std::ssize(pixels.planes);
  for (i64 done = 0; done < pixels.run.count; done += kWidenedAtOnce) {
    const Pixels part = pixels.part({pixels.run.first + done, std::min(kWidenedAtOnce, pixels.run.count - done)});
    for (i64 c = 0; c < std::ssize(part.planes); ++c) {
      const Buffer wide = widen(part.plane(c), part.dtype, type, part.run.count);
      copy_samples(wide.data(), size, bytes + done * step + c * size, step, part.run.count, size);
    }
  }
}

}  // namespace

Pixels Pixels::part(Band inner) const {
  Pixels view{dtype, inner, planes};
  for (std::size_t c = 0; c < planes.size(); ++c) view.planes[c] = at(c, inner.first);
  return view;
}

Buffer Pixels::plane(std::size_t channel) const {
  return {{std::shared_ptr<void>(), planes[channel]}, run.count * size_of(dtype)};
}

bool Packing::keeps(DType dtype) const {
  const bool changes = (big_endian && size_of(dtype) > 1) || (white && dtype == DType::Bool) || flips_sign;
  return type.value_or(dtype) == dtype && !changes;
}

void interleave(const Pixels& pixels, std::byte* bytes, Packing packing) {
  const DType type = packing.type.value_or(pixels.dtype);
  const std::size_t size = size_of(type);
  const i64 samples = pixels.run.count * std::ssize(pixels.planes);
  if (type == pixels.dtype) {
    merge_pixels(pixels.planes, bytes, pixels.run.count, size);
  } else {
    merge_widened(pixels, type, bytes);
  }
  if (packing.flips_sign) flip_signs(bytes, samples, size);
  if (packing.big_endian) swap_bytes(bytes, samples, size);
  if (packing.white && type == DType::Bool) whiten(bytes, samples);
}

void interleave(const Pixels& pixels, std::string& bytes, Packing packing) {
  bytes.resize(pixels.run.count * pixels.planes.size() * size_of(packing.type.value_or(pixels.dtype)));
  interleave(pixels, bytes_of(bytes), packing);
}

}  // namespace sumac::io
