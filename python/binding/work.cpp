#include "work.hpp"

#include <algorithm>

#include "sumac/api/cpp/devices.hpp"
#include "sumac/api/cpp/evaluation.hpp"
#include "sumac/backend/cuda/guest.hpp"

namespace sumac::python {
namespace {

void write(const v1::Expression& expression, const v1::Image& output, const Setting& setting) {
  const v1::Call call({&expression, 1});
  if (setting.device != setting.home) return v1::compute_into(call, v1::writable(output), setting.device, setting.warn);
  v1::queue_into(call, v1::writable(output), setting.waits ? setting.warn : nullptr);
}

std::vector<Buffer> columns_of(const v1::ListRequest& request, const Setting& setting) {
  const v1::Call call(request.operands);
  const auto prepared = v1::prepare_lists(call, request, setting.device);
  if (setting.device != setting.home) return v1::compute(call, *prepared, setting.device, setting.home, setting.warn);
  const Executable& executable = *prepared->executable;
  return run_in_memory(executable, call.planes(executable.plan(), setting.device), {prepared->checks, setting.warn});
}

}  // namespace

Visit::Visit(const Setting& setting, std::span<const Array> inputs)
    : context_(v1::visit_gpus_if(setting.home.gpu || setting.device.gpu)),
      stream_(setting.home.gpu && setting.device == setting.home ? cuda::use_stream(setting.stream) : nullptr) {
  for (const Array& input : inputs) {
    if (input.device() == setting.home) continue;
    throw UsageError("{} is on {}, but the result is to be on {}; move them to one device", input.info().source,
                     name_of(input.device()), name_of(setting.home));
  }
}

i64 images_in(std::span<const Array> arrays) {
  const auto most = std::ranges::max_element(arrays, {}, &Array::images);
  for (const Array& array : arrays) {
    if (array.images() == 1 || array.images() == most->images()) continue;
    throw UsageError("{} has {} images, but {} has {}", array.info().source, array.images(), most->info().source,
                     most->images());
  }
  return arrays.empty() ? 1 : most->images();
}

void fill(const Job& job, std::span<const Array> inputs, const Array& output, const Setting& setting) {
  const Visit visit(setting, inputs);
  const i64 images = output.images();
  if (images > 1 && job.outline(inputs)->stacks) {
    write(job.stack(inputs, images), output.stack(images, true), setting);
  } else if (images > 1) {
    if (setting.home.gpu && setting.device != setting.home) cuda::wait_for_device(*setting.home.gpu);
    std::vector<Array> safe;
    safe.reserve(inputs.size());
    for (const Array& input : inputs) safe.push_back(input.safe_from(output));
    for (i64 number = 0; number < images; ++number) write(job.image(safe, number), output.image(number, true), setting);
  } else {
    write(job.image(inputs, 0), output.image(0, true), setting);
  }
  if (setting.waits) v1::backend_of(setting.home).finish();
}

void make_lists(const Job& job, std::span<const Array> inputs, bool numbered, const NewColumn& new_column,
                const Setting& setting) {
  const Visit visit(setting, inputs);
  std::vector<std::vector<Buffer>> parts(images_in(inputs));
  for (i64 number = 0; number < std::ssize(parts); ++number)
    parts[number] = columns_of(job.lists(inputs, number), setting);

  Backend& backend = v1::backend_of(setting.home);
  const auto outline = job.outline(inputs);
  for (std::size_t list = 0, column = 0; list < outline->lists.size(); ++list) {
    const std::vector<Column>& header = outline->lists[list].columns;
    std::vector<i64> numbers;
    i64 rows = 0;
    for (i64 number = 0; number < std::ssize(parts); ++number) {
      rows += static_cast<i64>(parts[number][column].size() / size_of(header.front().dtype));
      if (numbered) numbers.resize(rows, number);
    }
    if (numbered) {
      const Buffer target = new_column(list, "image", DType::I64, rows);
      if (rows > 0) backend.upload_into(target, Buffer::borrow(numbers.data(), target.size()));
    }
    for (const Column& one : header) {
      const Buffer target = new_column(list, one.name, one.dtype, rows);
      for (std::size_t done = 0; std::vector<Buffer> & part : parts) {
        const Buffer values = std::exchange(part[column], {});
        if (values.size() > 0) backend.copy(target.slice(done, values.size()), values);
        done += values.size();
      }
      ++column;
    }
  }
  if (setting.waits || setting.device != setting.home) backend.finish();
}

Buffer new_memory(std::size_t bytes, v1::Device device) {
  const auto visit = v1::visit_gpus_if(device.gpu.has_value());
  Backend& backend = v1::backend_of(device);
  Buffer memory = v1::handed_over(backend.allocate(std::max<std::size_t>(bytes, 1)), device);
  backend.finish();
  return memory;
}

}  // namespace sumac::python
