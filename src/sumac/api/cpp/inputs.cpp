#include "sumac/api/cpp/inputs.hpp"

#include <algorithm>

#include "sumac/api/cpp/devices.hpp"
#include "sumac/engine/ends.hpp"
#include "sumac/graph/arithmetic.hpp"

namespace sumac::v1 {
namespace {

void require_samples(const void* samples, DType type, const Shape& shape) {
  const std::array sides{shape.width, shape.height, shape.depth, shape.channels};
  f64 count = 1;
  for (const i64 side : sides) count *= static_cast<f64>(std::max<i64>(side, 0));
  if (count < 1 || count > kExactInF64) {
    throw UsageError("cannot wrap {}x{}x{} pixels of {} channels: there must be from 1 to 2^53 samples", sides[0],
                     sides[1], sides[2], sides[3]);
  }
  if (samples == nullptr || reinterpret_cast<std::uintptr_t>(samples) % size_of(type) != 0)
    throw UsageError("cannot wrap {}: it is null, or not aligned for {}", samples, name_of(type));
}

}  // namespace

Image read_image(const std::filesystem::path& path, const io::ReadOptions& options) {
  io::Reader reader = io::open_image(path, options);
  reader.map = nullptr;  // A view of the file would change with it.
  sumac::Image image = reader.read();
  const bool wide = size_of(image.info.type_in_file()) > 1;
  return Term::make_image(std::move(image.info), Source::of(image.planes).planes, false, Device::cpu(),
                          Term::Owner::Library, wide);
}

Image load(const std::filesystem::path& path) { return load(path, {}); }

Image load(const std::filesystem::path& path, const LoadOptions& options) {
  io::ReadOptions reading{options.channels, options.part, options.axes, options.nodata};
  reading.warn = warn;
  if (const auto& box = options.crop)
    reading.crop = {
        {box->x, box->y, box->z}, {box->width, box->height, box->depth.value_or(1)}, box->depth.has_value()};
  const std::array name{path.native()};
  return without_flags([&] { return read_image(path, reading); }, name);
}

Image wrap(const void* samples, Type type, Shape shape, Device device, bool writable) {
  require_samples(samples, inner(type), shape);
  const i64 slice = shape.width * shape.height;
  return wrap(samples, type, shape, {1, shape.width, slice, slice * shape.depth}, device, writable);
}

Image wrap(const void* samples, Type type, Shape shape, Strides strides, Device device, bool writable) {
  require_samples(samples, inner(type), shape);
  const sumac::Shape extent{shape.width, shape.height, shape.depth};
  // It names no address, so that calls on other memory of the same form are known to be the same.
  ImageInfo info{fmt::format("the wrapped {} {} image", to_string(extent), name_of(inner(type))),
                 extent,
                 inner(type),
                 picture_channel_names(shape.channels),
                 {},
                 {}};
  return wrap_as(std::move(info), samples, strides, device, writable);
}

Band span_of(const Shape& shape, const Strides& strides) {
  f64 before = 0;
  f64 after = 1;
  for (const auto& [length, stride] : {std::pair{shape.width, strides.x},
                                       {shape.height, strides.y},
                                       {shape.depth, strides.z},
                                       {shape.channels, strides.channel}})
    (stride < 0 ? before : after) += static_cast<f64>(length - 1) * static_cast<f64>(stride);
  if (after - before > kExactInF64) throw UsageError("cannot wrap samples whose strides span over 2^53");
  return Band::between(static_cast<i64>(before), static_cast<i64>(after));
}

Image wrap_as(ImageInfo info, const void* samples, Strides strides, Device device, bool writable) {
  const sumac::Shape extent = info.shape;
  const Shape shape{extent.width, extent.height, extent.depth, std::ssize(info.channels)};
  const auto size = static_cast<i64>(size_of(info.dtype));
  auto* const first = static_cast<std::byte*>(const_cast<void*>(samples));
  const Band span = span_of(shape, strides);
  const Buffer memory = Buffer::borrow(first + span.first * size, span.count * size);
  require_on(device, memory);

  const Triple steps{strides.x, strides.y, strides.z};
  const Triple dense{1, extent.width, extent.width * extent.height};
  bool strided = false;
  for (int axis = 0; axis < 3; ++axis) strided |= extent[axis] > 1 && steps.at(axis) != dense.at(axis);
  std::vector<View> planes;
  planes.reserve(shape.channels);
  for (i64 channel = 0; channel < shape.channels; ++channel) {
    std::byte* const origin = first + channel * strides.channel * size;
    planes.push_back({strided ? memory : memory.slice(origin - memory.data(), info.plane_bytes()), {}, origin, steps});
  }
  const Term::Owner owner = writable ? Term::Owner::CallerWhoAllowsWrites : Term::Owner::Caller;
  return Term::make_image(std::move(info), std::move(planes), strided, device, owner, size > 1);
}

}  // namespace sumac::v1
