// The functions that do the work and hand data out.
#include <fmt/format.h>

#include <algorithm>

#include "sumac/api/cpp/builders.hpp"
#include "sumac/api/cpp/call.hpp"
#include "sumac/api/cpp/devices.hpp"
#include "sumac/backend/cuda/guest.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/io/zarr_output.hpp"
#include "sumac/ops/storing.hpp"

namespace sumac::v1 {
namespace {

using Target = PlanOptions::Target;

/// As without_flags(), sparing the names of the call's inputs.
template <class Work>
auto carry_out(const Call& call, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error("{}", ops::respell(error.what(), call.input_names()));
  }
}

/// Computes on `device`, and gives planes in the memory of `home`. None of them is the caller's.
std::vector<Buffer> compute(const Call& call, const PreparedCall& prepared, Device device, Device home) {
  call.wait_for_caller(Device::cpu());
  const Executable& executable = *prepared.executable;
  std::vector<Buffer> planes =
      run_in_memory(executable, call.planes(executable.plan(), device), {prepared.checks, warn});
  for (Buffer& plane : planes) plane = handed_over(moved(plane, device, home), home);
  executable.backend().finish();
  return planes;
}

Image image_of(const Expression& expression, ImageInfo info, const std::vector<Buffer>& planes, Device device) {
  return Term::make_image(std::move(info), Source::of(planes).planes, false, device, Term::Owner::Library,
                          Term::of(expression).wide_input);
}

std::vector<List> evaluate_lists(const ListRequest& request) {
  const Call call(request.operands);
  return carry_out(call, [&] {
    const Device device = call.default_device();
    const auto visit = visit_gpus_if(device.gpu.has_value());
    const auto prepared =
        call.prepare("lists " + request.signature, device, Target::Engine, [&](Graph& graph, auto operands) {
          Wanted wanted;
          for (const Columns& list : request.build(graph, operands)) {
            wanted.values.insert(wanted.values.end(), list.values.begin(), list.values.end());
            wanted.lists.push_back(list.header());
          }
          return wanted;
        });
    const std::vector<Buffer> columns = compute(call, *prepared, device, Device::cpu());
    std::vector<List> lists;
    for (auto values = columns.begin(); const sumac::List& header : prepared->lists) {
      List& list = lists.emplace_back();
      for (const Column& column : header.columns)
        list.columns.push_back(array_of(column.name, column.dtype, *values++));
    }
    return lists;
  });
}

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

const Term& writable(const Image& output) {
  const Term& target = Term::of(output);
  if (target.owner != Term::Owner::CallerWhoAllowsWrites)
    throw UsageError("{} cannot be written; the output must wrap a pointer that is not const", target.info.source);
  if (overlaps_itself(target))
    throw UsageError("{} cannot be written: its strides make samples overlap", target.info.source);
  return target;
}

/// The work of evaluate_into(), for the output's memory or else for the engine's own.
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

void queue_into(const Call& call, const Term& output, const Warn& on_warning) {
  const auto prepared = prepare_for(call, output, output.device);
  const Executable& executable = *prepared->executable;
  run_in_memory(executable, call.planes(executable.plan(), output.device, output.planes),
                {.checks = prepared->checks, .warn = on_warning, .targets = output.planes});
}

}  // namespace

Image evaluate(const Expression& expression, std::optional<Device> device) {
  const Call call({&expression, 1});
  return carry_out(call, [&] {
    const Device home = device.value_or(call.default_device());
    const auto visit = visit_gpus_if(home.gpu || call.default_device().gpu);
    const auto prepared = call.prepare("image", home, Target::Engine, [](Graph&, auto roots) {
      const Channels image = as_image(roots[0]);
      return Wanted{image.values, image.info()};
    });
    return image_of(expression, prepared->image, compute(call, *prepared, home, home), home);
  });
}

void evaluate_into(const Expression& expression, const Image& output) {
  const Term& target = writable(output);
  const Call call({&expression, 1});
  carry_out(call, [&] {
    const Device home = target.device;
    const Device device = home.gpu ? home : call.default_device();
    const auto visit = visit_gpus_if(device.gpu.has_value());
    if (device != home) {
      const auto prepared = prepare_for(call, target, device);
      return evaluate_into(image_of(expression, prepared->image, compute(call, *prepared, device, home), home), output);
    }
    call.wait_for_caller(home);
    queue_into(call, target, warn);
    backend_of(home).finish();
  });
}

void evaluate_into(const Expression& expression, const Image& output, Stream stream) {
  const Term& target = writable(output);
  const Call call({&expression, 1});
  if (!target.device.gpu || !call.has_all_on(target.device))
    throw UsageError(
        "work on a stream needs the output and every input on one GPU; evaluate(image, device) moves one there");
  carry_out(call, [&] {
    const auto visit = visit_gpus_if(true);
    const auto lent = cuda::use_stream(stream.handle);
    queue_into(call, target, nullptr);
  });
}

void save(const Expression& image, const std::filesystem::path& path) {
  const Call call({&image, 1});
  std::vector<std::string> names = call.input_names();
  names.push_back(path.native());
  without_flags(
      [&] {
        const io::Format& format = io::format_of_output(path);
        const bool wide = Term::of(image).wide_input;
        const Device device = call.default_device();
        const auto visit = visit_gpus_if(device.gpu.has_value());
        const auto prepared = call.prepare(
            fmt::format("save {} {}", fmt::ptr(&format), wide), device, Target::Engine, [&](Graph&, auto roots) {
              const Channels result = as_image(roots[0]);
              const DType type = result.type();
              // Even to its own type, which rounds a number that was kept with more digits.
              const Channels stored = ops::as_stored(format, narrow(result, type, Narrowing::Requested),
                                                     {.wide_input = wide, .labels = result.is_labels()});
              return Wanted{stored.values, stored.info()};
            });
        const Executable& executable = *prepared->executable;
        const ImageInfo& info = prepared->image;
        const auto store = format.is_store() ? io::open_zarr_output(path, format, info, {}) : nullptr;
        const auto output = store ? nullptr : std::make_unique<io::Output>(path);
        const auto in_file = store ? nullptr : io::open_image_writer(*output, format, info, io::Compression::Fast);
        io::ImageWriter* const writer = store ? store.get() : in_file.get();
        const io::WriterNeeds needs =
            store ? io::zarr_needs(info, {}, io::kAnyMemory) : io::writer_needs(&format, info, io::Compression::Fast);
        const Consumer consumer{.outputs = prepared->image.channels.size(),
                                .take = [&](Band layers, const auto& planes) { writer->write(layers, planes); },
                                .grain = needs.grain};
        call.wait_for_caller(Device::cpu());
        const Source source = call.planes(executable.plan(), device);
        const Schedule schedule = make_schedule(executable, {&source, 1}, {&consumer, 1}, {});
        run(executable, schedule, {&source, 1}, {&consumer, 1}, {prepared->checks, warn});
        writer->finish();
        if (store) store->commit();
        if (output) output->commit();
      },
      names);
}

void save(const List& list, const std::filesystem::path& path) {
  if (list.columns.empty()) throw UsageError("{}: the list has no columns", path.native());
  sumac::List rows{static_cast<i64>(list.rows()), {}};
  for (const auto& [name, type, size, data] : list.columns) {
    if (size != list.rows()) throw UsageError("{}: column '{}' differs in length from the first", path.native(), name);
    rows.columns.push_back({name, inner(type), Buffer::borrow(data.get(), size * size_of(inner(type)))});
  }
  const std::array name{path.native()};
  without_flags(
      [&] {
        const io::Format& format = io::format_of_output(path);
        io::Output output(path);
        const auto writer = io::open_list(output, format);
        writer->append(rows);
        writer->finish();
        output.commit();
      },
      name);
}

List mask(const Expression& predicate, const std::vector<Emit>& emits) {
  return evaluate_lists(mask_request(predicate, emits)).front();
}

Split split(const Expression& key, const Expression& value, const SplitOptions& options) {
  const std::vector<List> lists = evaluate_lists(split_request(key, value, options));
  return {lists.front(), options.rest ? lists.back() : List()};
}

List stats(const Expression& image, const StatsOptions& options) {
  return evaluate_lists(stats_request(image, options)).front();
}

}  // namespace sumac::v1
