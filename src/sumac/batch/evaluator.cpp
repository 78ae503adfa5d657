#include "sumac/batch/evaluator.hpp"

#include <tbb/parallel_for.h>

namespace sumac::batch {
namespace {

/// Puts the item's names into whatever `work` throws.
template <class Work>
auto naming_sources(const std::vector<ImageInfo>& headers, const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError("{}", fill_in_sources(error.what(), headers));
  } catch (const Error& error) {
    throw Error("{}", fill_in_sources(error.what(), headers));
  }
}

std::vector<Image> decode(std::vector<io::Reader> readers) {
  std::vector<Image> images(readers.size());
  const auto decode_one = [&](std::size_t i) {
    if (readers[i].read) images[i] = std::exchange(readers[i].read, {})();
  };
  tbb::parallel_for(std::size_t{0}, readers.size(), decode_one);
  return images;
}

/// A 2D input may leave the slices of --crop to a volume, but then there must be one.
void require_cropped_slices(const std::vector<ImageInfo>& headers, const std::optional<io::Box>& crop) {
  const auto has_them = [&](const ImageInfo& info) {
    return info.reading.corner[2] == crop->corner[2] && info.shape.depth == crop->shape.depth;
  };
  if (crop && crop->has_depth && std::ranges::none_of(headers, has_them))
    throw UsageError("{}: --crop takes slices, but no input is a volume; give x,y,w,h", headers.front().source);
}

}  // namespace

Evaluator::Evaluator(const Job& job, const Items& items, const Destination& destination, Devices& devices,
                     Timings& timings, Warn warn)
    : job_(job),
      items_(items),
      devices_(devices),
      timings_(timings),
      warn_(std::move(warn)),
      recipes_(job, destination) {
  // The only item of a job owns all its inputs, so that each is freed as soon as the plan is done with it.
  if (items.leading_files().size() == 1) return;
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    if (items.shared()[input]) shared_[input].reader = open_input(input, *items.shared()[input]);
  }
}

io::Reader Evaluator::open_input(std::size_t input, const Origin& origin) {
  io::ReadOptions options = job_.inputs[input].options;
  options.max_memory = job_.max_memory;
  options.may_broadcast = job_.inputs.size() > 1;
  options.warn = warn_;
  return timings_.measure(Phase::Decode, [&] { return origin.open(options); });
}

void Evaluator::load_shared() {
  for (auto& [input, shared] : shared_)
    shared.planes[&devices_.cpu()] = timings_.measure(Phase::Decode, std::exchange(shared.reader.read, {})).planes;
}

OpenItem Evaluator::open(const Item& item) {
  OpenItem opened{item.name, {}, std::vector<io::Reader>(item.origins.size()), {}};
  for (std::size_t input = 0; input < item.origins.size(); ++input) {
    const auto shared = shared_.find(input);
    if (shared == shared_.end())
      opened.readers[input] = open_input(input, item.origins[input] ? *item.origins[input] : *items_.shared()[input]);
    opened.headers.push_back(shared == shared_.end() ? opened.readers[input].info : shared->second.reader.info);
  }
  if (!job_.inputs.empty()) require_cropped_slices(opened.headers, job_.inputs.front().options.crop);
  opened.recipe = timings_.measure(
      Phase::StartUp, [&] { return naming_sources(opened.headers, [&] { return recipes_.find(opened.headers); }); });
  return opened;
}

std::vector<Result> Evaluator::evaluate(OpenItem item) {
  std::vector<Image> images = timings_.measure(Phase::Decode, [&] { return decode(std::move(item.readers)); });
  Computed computed{{}, item.name, [&](const std::string& remark) {
                      const std::string named = fill_in_sources(remark, item.headers);
                      warn_(items_.is_batch() ? naming_item(item.name, named) : named);
                    }};
  return naming_sources(item.headers, [&] {
    const auto compute_on = [&](Backend& backend) {
      computed.buffers = compute(images, *item.recipe, backend, computed.warn);
    };
    timings_.measure(Phase::StartUp, [&] { devices_.current(); });
    if (item.recipe->has_no_steps())
      compute_on(devices_.cpu());
    else
      devices_.run(compute_on);
    return timings_.measure(Phase::Compute, [&] { return item.recipe->assemble(computed); });
  });
}

std::vector<Buffer> Evaluator::shared_planes(std::size_t input, Backend& backend) {
  const std::scoped_lock lock(shared_mutex_);
  auto& planes = shared_.at(input).planes;
  if (!planes.contains(&backend)) {
    std::vector<Buffer> uploaded = planes.at(&devices_.cpu());
    for (Buffer& plane : uploaded) plane = backend.upload(plane);
    planes[&backend] = std::move(uploaded);
  }
  return planes.at(&backend);
}

std::vector<Buffer> Evaluator::upload(std::vector<Image>& images, const Recipe& recipe, Backend& backend) {
  std::vector<Buffer> planes;
  for (std::size_t input = 0; input < images.size(); ++input) {
    if (shared_.contains(input)) std::ranges::move(shared_planes(input, backend), std::back_inserter(planes));
    for (const Buffer& plane : images[input].planes)
      planes.push_back(recipe.reads(planes.size()) ? backend.upload(plane) : Buffer());
  }
  // Work on the GPU may have to start again, if its memory runs out.
  if (&backend == &devices_.cpu()) images.clear();
  return planes;
}

std::vector<Buffer> Evaluator::compute(std::vector<Image>& images, Recipe& recipe, Backend& backend, const Warn& warn) {
  timings_.measure(Phase::StartUp, [&] { recipe.prepare(backend); });
  std::vector<Buffer> planes = timings_.measure(Phase::Transfer, [&] { return upload(images, recipe, backend); });
  timings_.measure(Phase::Compute, [&] {
    planes = recipe.run(std::move(planes), backend, warn);
    if (job_.time) backend.finish();
  });
  timings_.measure(Phase::Transfer, [&] {
    for (Buffer& plane : planes) plane = backend.download(plane);
  });
  return planes;
}

}  // namespace sumac::batch
