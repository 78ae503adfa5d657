#include "sumac/api/cpp/saving.hpp"

#include <fmt/format.h>

#include "sumac/api/cpp/call.hpp"
#include "sumac/api/cpp/devices.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/io/zarr_output.hpp"
#include "sumac/ops/storing.hpp"

namespace sumac::v1 {
namespace {

const io::Format& format_for(const std::filesystem::path& path, const SaveOptions& options) {
  return options.format != nullptr ? *options.format : io::format_of_output(path);
}

}  // namespace

void write_image(const Expression& image, const std::filesystem::path& path, const SaveOptions& options,
                 const Warn& on_warning) {
  const Call call({&image, 1});
  const io::Format& format = format_for(path, options);
  const bool wide = Term::of(image).wide_input;
  const Device device = call.default_device();
  const auto visit = visit_gpus_if(device.gpu.has_value());
  const std::string purpose = fmt::format("save {} {} {}", fmt::ptr(&format), wide, options.dtype.has_value());
  const auto prepared = call.prepare(purpose, device, PlanOptions::Target::Engine, [&](Graph&, auto roots) {
    const Channels result = as_image(roots[0]);
    const DType type = result.type();
    // Even to its own type, which rounds a number that was kept with more digits.
    const Channels stored =
        ops::as_stored(format, narrow(result, type, Narrowing::Requested), {options.dtype, wide, result.is_labels()});
    return Wanted{stored.values, stored.info()};
  });
  const Executable& executable = *prepared->executable;
  const ImageInfo& info = prepared->image;
  const io::ZarrOptions zarr{options.compression, options.chunks};
  const auto store = format.is_store() ? io::open_zarr_output(path, format, info, zarr) : nullptr;
  const auto output = store ? nullptr : std::make_unique<io::Output>(path);
  const auto in_file = store ? nullptr : io::open_image_writer(*output, format, info, options.compression);
  io::ImageWriter* const writer = store ? store.get() : in_file.get();
  const io::WriterNeeds needs =
      store ? io::zarr_needs(info, zarr, io::kAnyMemory) : io::writer_needs(&format, info, options.compression);
  const Consumer consumer{.outputs = prepared->image.channels.size(),
                          .take = [&](Band layers, const auto& planes) { writer->write(layers, planes); },
                          .grain = needs.grain};
  call.wait_for_caller(Device::cpu());
  const Source source = call.planes(executable.plan(), device);
  const Schedule schedule = make_schedule(executable, {&source, 1}, {&consumer, 1}, {});
  run(executable, schedule, {&source, 1}, {&consumer, 1}, {prepared->checks, on_warning});
  writer->finish();
  if (store) store->commit();
  if (output) output->commit();
}

void write_list(const List& list, const std::filesystem::path& path, const SaveOptions& options) {
  if (list.columns.empty()) throw UsageError("{}: the list has no columns", path.native());
  sumac::List rows{static_cast<i64>(list.rows()), {}};
  for (const auto& [name, type, size, data] : list.columns) {
    if (size != list.rows()) throw UsageError("{}: column '{}' differs in length from the first", path.native(), name);
    rows.columns.push_back({name, inner(type), Buffer::borrow(data.get(), size * size_of(inner(type)))});
  }
  const io::Format& format = format_for(path, options);
  io::Output output(path);
  const auto writer = io::open_list(output, format, {options.header});
  writer->append(rows);
  writer->finish();
  output.commit();
}

}  // namespace sumac::v1
