// The functions that do the work and hand data out.
#include "sumac/api/cpp/devices.hpp"
#include "sumac/api/cpp/evaluation.hpp"
#include "sumac/api/cpp/saving.hpp"
#include "sumac/backend/cuda/guest.hpp"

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

Image image_of(const Expression& expression, ImageInfo info, const std::vector<Buffer>& planes, Device device) {
  return Term::make_image(std::move(info), Source::of(planes).planes, false, device, Term::Owner::Library,
                          Term::of(expression).wide_input);
}

std::vector<List> evaluate_lists(const ListRequest& request) {
  const Call call(request.operands);
  return carry_out(call, [&] {
    const Device device = call.default_device();
    const auto visit = visit_gpus_if(device.gpu.has_value());
    const auto prepared = prepare_lists(call, request, device);
    const std::vector<Buffer> columns = compute(call, *prepared, device, Device::cpu(), warn);
    std::vector<List> lists;
    for (auto values = columns.begin(); const sumac::List& header : prepared->lists) {
      List& list = lists.emplace_back();
      for (const Column& column : header.columns)
        list.columns.push_back(array_of(column.name, column.dtype, *values++));
    }
    return lists;
  });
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
    return image_of(expression, prepared->image, compute(call, *prepared, home, home, warn), home);
  });
}

void evaluate_into(const Expression& expression, const Image& output) {
  const Term& target = writable(output);
  const Call call({&expression, 1});
  carry_out(call, [&] { compute_into(call, target, target.device.gpu ? target.device : call.default_device(), warn); });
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
  without_flags([&] { write_image(image, path, {}, warn); }, names);
}

void save(const List& list, const std::filesystem::path& path) {
  const std::array name{path.native()};
  without_flags([&] { write_list(list, path, {}); }, name);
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
