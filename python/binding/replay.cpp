#include "replay.hpp"

#include "sumac/api/cpp/devices.hpp"
#include "sumac/api/cpp/evaluation.hpp"

namespace sumac::python {
namespace {

std::byte* shifted(const std::byte* pointer, std::uintptr_t distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it goes from one array to another.
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(pointer) + distance);
}

Buffer shifted(const Buffer& memory, std::uintptr_t distance) {
  return Buffer::borrow(shifted(memory.data(), distance), memory.size());
}

}  // namespace

std::optional<Replay> Replay::of(const Job& job, std::span<const Array> inputs, const Array& output,
                                 const Setting& setting) {
  const i64 images = output.images();
  if (setting.device != setting.home || (images > 1 && !job.outline(inputs)->stacks)) return std::nullopt;
  const Visit visit(setting, inputs);
  const v1::Expression expression = images > 1 ? job.stack(inputs, images) : job.image(inputs, 0);
  const v1::Image target = images > 1 ? output.stack(images, true) : output.image(0, true);
  const v1::Call call({&expression, 1});

  Replay replay;
  replay.prepared_ = v1::prepare_for(call, v1::writable(target), setting.home);
  const Source source = call.planes(replay.prepared_->executable->plan(), setting.home);
  for (auto plane = source.planes.begin(); const Array& input : inputs) {
    const auto first = std::exchange(plane, plane + std::ssize(input.info().channels));
    replay.places_.push_back({input.address(), input.memory(), {first, plane}});
  }
  replay.places_.push_back({output.address(), output.memory(), v1::Term::of(target).planes});
  return replay;
}

bool Replay::suits(std::span<const std::uintptr_t> addresses) const {
  const Buffer written = shifted(places_.back().memory, addresses.back() - places_.back().address);
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const std::uintptr_t distance = addresses[i] - places_[i].address;
    if (distance % Backend::kAlignment != 0) return false;
    if (i + 1 < places_.size() && overlap(shifted(places_[i].memory, distance), written)) return false;
  }
  return true;
}

void Replay::fill(std::span<const std::uintptr_t> addresses, const Setting& setting) const {
  const Visit visit(setting, {});
  Source source;
  std::vector<View> targets;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const std::uintptr_t distance = addresses[i] - places_[i].address;
    for (const View& plane : places_[i].planes) {
      (i + 1 < places_.size() ? source.planes : targets)
          .push_back({shifted(plane.memory, distance), {}, shifted(plane.origin, distance), plane.strides});
    }
  }
  const Executable& executable = *prepared_->executable;
  run_in_memory(executable, source,
                {.checks = prepared_->checks, .warn = setting.waits ? setting.warn : nullptr, .targets = targets});
  if (setting.waits) executable.backend().finish();
}

}  // namespace sumac::python
