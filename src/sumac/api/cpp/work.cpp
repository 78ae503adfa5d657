#include "sumac/api/cpp/work.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "sumac/backend/cpu/backend.hpp"
#include "sumac/backend/cuda/backend.hpp"
#include "sumac/backend/cuda/guest.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/plan/executable.hpp"

namespace sumac::v1 {
namespace {

/// They hold the compiled kernels, and are never destroyed, since CUDA may be gone before statics are.
Backend& backend_of(Device device) {
  static std::mutex mutex;
  static auto* const backends = new std::map<std::optional<int>, std::unique_ptr<Backend>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Backend>& backend = (*backends)[device.gpu];
  if (!backend) backend = device.gpu ? cuda::make_backend(*device.gpu) : cpu::make_backend();
  return *backend;
}

/// While it lives, this thread may use the GPUs. It is null if `needed` is not set.
std::shared_ptr<void> visit_gpus_if(bool needed) { return needed ? cuda::keep_callers_context() : nullptr; }

bool overlap(const Buffer& first, const Buffer& second) {
  return std::less()(first.data(), second.data() + second.size()) &&
         std::less()(second.data(), first.data() + first.size());
}

Buffer moved(const Buffer& buffer, Device from, Device to) {
  return from == to ? buffer : backend_of(to).upload(backend_of(from).download(buffer));
}

void copy_into(const Buffer& to, const Buffer& from, Device device) {
  if (device.gpu)
    cuda::copy_within(*device.gpu, to, from);
  else
    std::memcpy(to.data(), from.data(), to.size());
}

/// The caller may drop it on any thread, and freeing a GPU's memory changes that thread's context.
Buffer handed_over(Buffer buffer, Device device) {
  if (!device.gpu) return buffer;
  const auto release = [kept = buffer](void*) mutable {
    const auto visit = cuda::keep_callers_context();
    kept = {};
  };
  return {{buffer.data(), release}, buffer.size()};
}

}  // namespace

Channels Work::add(const Expression& expression) {
  // Without recursion, since a long sum is a deep tree.
  std::vector<const Term*> pending = {&Term::of(expression)};
  while (!pending.empty()) {
    const Term* term = pending.back();
    const auto missing = std::ranges::find_if(term->operands, [&](auto& one) { return !built_.contains(one.get()); });
    if (missing != term->operands.end()) {
      pending.push_back(missing->get());
      continue;
    }
    pending.pop_back();
    if (built_.contains(term)) continue;
    std::vector<Channels> operands;
    operands.reserve(term->operands.size());
    for (const Term::Pointer& operand : term->operands) operands.push_back(built_.at(operand.get()));
    built_[term] = term->build ? term->build(graph_, operands) : graph_.input(inputs_.emplace_back(term)->image.info);
  }
  return built_.at(&Term::of(expression));
}

Device Work::default_device() const {
  const auto on_gpu = std::ranges::find_if(inputs_, [](const Term* input) { return input->device.gpu.has_value(); });
  return on_gpu == inputs_.end() ? Device::cpu() : (*on_gpu)->device;
}

void Work::wait_for_callers_work() const {
  for (const Term* input : inputs_) {
    if (input->device.gpu && input->owner != Term::Owner::Library) cuda::wait_for_device(*input->device.gpu);
  }
}

std::vector<Buffer> Work::compute(const Plan& plan, Device device, std::span<const Buffer> outputs) const {
  wait_for_callers_work();
  std::vector<Buffer> planes;
  for (const Term* input : inputs_) {
    for (const Buffer& plane : input->image.planes) {
      const Slot slot = plan.inputs[planes.size()];
      Buffer& read = planes.emplace_back(slot == kNoSlot ? Buffer() : moved(plane, input->device, device));
      if (input->owner == Term::Owner::Library || read.data() != plane.data()) continue;
      const bool is_result = outputs.empty() && std::ranges::count(plan.outputs, slot) > 0;
      const bool is_overwritten = std::ranges::any_of(outputs, [&](const Buffer& out) { return overlap(out, plane); });
      if (is_result || is_overwritten) read = copy_of(plane, device);
    }
  }
  return Executable(plan, backend_of(device)).run(std::move(planes), warn, outputs);
}

std::vector<Buffer> Work::run(std::span<const Value> values, Device device, Device home) const {
  const auto visit = visit_gpus_if(device.gpu || default_device().gpu);
  std::vector<Buffer> planes = compute(make_plan(graph_, values), device, {});
  for (Buffer& plane : planes) plane = handed_over(moved(plane, device, home), home);
  backend_of(device).finish();
  return planes;
}

void Work::run_into(std::span<const Value> values, const Term& output) const {
  const Device home = output.device;
  const Device device = home.gpu ? home : default_device();
  const auto visit = visit_gpus_if(device.gpu.has_value());
  if (home.gpu) cuda::wait_for_device(*home.gpu);
  const std::vector<Buffer>& wanted = output.image.planes;
  const std::vector<Buffer> planes =
      compute(make_plan(graph_, values), device, device == home ? std::span(wanted) : std::span<const Buffer>());
  for (std::size_t i = 0; i < planes.size(); ++i) {
    if (planes[i].data() != wanted[i].data()) copy_into(wanted[i], moved(planes[i], device, home), home);
  }
  backend_of(device).finish();
}

Channels as_image(const Channels& value) {
  Channels image = as_input(value);
  if (image.names.empty()) image.names = picture_channel_names(image.size());
  if (image.source.empty()) image.source = "the result";
  return image;
}

Buffer copy_of(const Buffer& buffer, Device device) {
  Buffer copy = backend_of(device).allocate(buffer.size());
  copy_into(copy, buffer, device);
  return copy;
}

void require_on(Device device, const Buffer& memory) {
  if (!device.gpu) return;
  const auto visit = cuda::keep_callers_context();
  backend_of(device);
  cuda::require_device_memory(*device.gpu, memory);
}

}  // namespace sumac::v1
