#include "sumac/api/cpp/evaluation.hpp"

#include <algorithm>

#include "sumac/api/cpp/devices.hpp"
#include "sumac/graph/narrowing.hpp"

namespace sumac::v1 {
namespace {

using Target = PlanOptions::Target;

/// Two of its samples would be written to one place.
bool overlaps_itself(const Term& image) {
  const View& first = image.planes.front();
  const i64 channel_step = image.planes.size() == 1
                               ? 0
                               : (image.planes[1].origin - first.origin) / static_cast<i64>(size_of(image.info.dtype));
  std::array<std::pair<i64, i64>, 4> axes{{{std::abs(channel_step), std::ssize(image.planes)}}};
  for (int axis = 0; axis < 3; ++axis) axes.at(axis + 1) = {std::abs(first.strides.at(axis)), image.info.shape[axis]};
  std::ranges::sort(axes);
  i64 span = 1;
  for (const auto& [stride, length] : axes) {
    if (length > 1 && stride < span) return true;
    span += stride * (length - 1);
  }
  return false;
}

}  // namespace

std::shared_ptr<const PreparedCall> prepare_for(const Call& call, const Term& output, Device device) {
  const ImageInfo& info = output.info;
  const auto is_unaligned = [](const View& plane) {
    return reinterpret_cast<std::uintptr_t>(plane.origin) % Backend::kAlignment != 0;
  };
  const bool strided = output.strided || (device.gpu && std::ranges::any_of(output.planes, is_unaligned));
  const Target target = device != output.device ? Target::Engine : strided ? Target::CallerStrided : Target::Caller;
  return call.prepare(fmt::format("into {} of {}", info.source, info.channels.size()), device, target,
                      [&](Graph&, auto roots) {
                        const Channels image = roots[0].is_number() ? spread(roots[0], info.shape) : roots[0];
                        if (image.shape() != info.shape || image.size() != info.channels.size()) {
                          throw UsageError("the result is {} with {} channels, but {} has {}", to_string(image.shape()),
                                           image.size(), info.source, info.channels.size());
                        }
                        return Wanted{narrow(image, info.dtype, Narrowing::Requested).values, info};
                      });
}

std::vector<Buffer> compute(const Call& call, const PreparedCall& prepared, Device device, Device home,
                            const Warn& on_warning) {
  call.wait_for_caller(Device::cpu());
  const Executable& executable = *prepared.executable;
  std::vector<Buffer> planes =
      run_in_memory(executable, call.planes(executable.plan(), device), {prepared.checks, on_warning});
  for (Buffer& plane : planes) plane = handed_over(moved(plane, device, home), home);
  executable.backend().finish();
  return planes;
}

std::shared_ptr<const PreparedCall> prepare_lists(const Call& call, const ListRequest& request, Device device) {
  return call.prepare("lists " + request.signature, device, Target::Engine, [&](Graph& graph, auto operands) {
    Wanted wanted;
    for (const Columns& list : request.build(graph, operands)) {
      wanted.values.insert(wanted.values.end(), list.values.begin(), list.values.end());
      wanted.lists.push_back(list.header());
    }
    return wanted;
  });
}

const Term& writable(const Image& output) {
  const Term& target = Term::of(output);
  if (target.owner != Term::Owner::CallerWhoAllowsWrites)
    throw UsageError("{} cannot be written; the output must wrap a pointer that is not const", target.info.source);
  if (overlaps_itself(target))
    throw UsageError("{} cannot be written: its strides make samples overlap", target.info.source);
  return target;
}

void queue_into(const Call& call, const Term& output, const Warn& on_warning) {
  const auto prepared = prepare_for(call, output, output.device);
  const Executable& executable = *prepared->executable;
  run_in_memory(executable, call.planes(executable.plan(), output.device, output.planes),
                {.checks = prepared->checks, .warn = on_warning, .targets = output.planes});
}

void compute_into(const Call& call, const Term& output, Device device, const Warn& on_warning) {
  const Device home = output.device;
  const auto visit = visit_gpus_if(device.gpu || home.gpu);
  if (device != home) {
    const auto prepared = prepare_for(call, output, device);
    const std::vector<Buffer> planes = compute(call, *prepared, device, home, on_warning);
    const Expression result =
        Term::make_image(prepared->image, Source::of(planes).planes, false, home, Term::Owner::Library, false);
    return compute_into(Call({&result, 1}), output, home, on_warning);
  }
  call.wait_for_caller(home);
  queue_into(call, output, on_warning);
  backend_of(home).finish();
}

}  // namespace sumac::v1
