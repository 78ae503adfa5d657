#include "sumac/batch/evaluator.hpp"

#include <algorithm>

#include "sumac/batch/kept_pipes.hpp"
#include "sumac/engine/run.hpp"

namespace sumac::batch {
namespace {

/// The program's own code and stacks, which --max-memory does not count.
constexpr u64 kProgramBytes = u64{24} << 20U;

/// A 2D input may leave the slices of --crop to a volume, but then there must be one.
void require_cropped_slices(const std::vector<ImageInfo>& headers, const std::optional<io::Box>& crop) {
  const auto has_them = [&](const ImageInfo& info) {
    return info.reading.corner[2] == crop->corner[2] && info.shape.depth == crop->shape.depth;
  };
  if (crop && crop->has_depth && std::ranges::none_of(headers, has_them))
    throw UsageError("{}: --crop takes slices, but no input is a volume; give x,y,w,h", headers.front().source);
}

/// Likewise an input may leave --frame to another.
void require_time_points(const std::vector<ImageInfo>& headers, const std::vector<Input>& inputs) {
  const auto wants_one = [](const Input& input) { return input.options.may_lack_frames && input.options.frame > 0; };
  const auto has_some = [](const ImageInfo& info) { return info.meaning.contents.frames > 1; };
  if (std::ranges::any_of(inputs, wants_one) && std::ranges::none_of(headers, has_some))
    throw UsageError("{}: --frame takes a time point, but no input has several", headers.front().source);
}

Buffer bytes_of(std::string text) {
  const auto kept = std::make_shared<std::string>(std::move(text));
  return {{kept, kept->data()}, kept->size()};
}

void write_whole(Sink::ItemWriter& writer, const Item& item, Result result) {
  if (auto* image = std::get_if<Image>(&result)) {
    image->info.source = item.name;
    writer.write(0, image->info, {0, image->info.shape.layers()}, image->planes);
  } else if (auto* list = std::get_if<List>(&result)) {
    std::vector<Buffer> columns;
    columns.reserve(list->columns.size());
    for (Column& column : list->columns)
      columns.push_back(std::exchange(column.values, {}).slice(0, list->rows * size_of(column.dtype)));
    writer.write(0, *list, {}, columns);
  } else {
    writer.write(0, TextHeader{}, {}, std::array{bytes_of(std::get<std::string>(std::move(result)))});
  }
}

}  // namespace

struct Evaluator::Attempt {
  std::shared_ptr<const Executable> executable;
  std::vector<Source> sources;
  /// They do not yet take anything.
  std::vector<Consumer> consumers;
  std::unique_ptr<Digest> digest;
  Limits limits;
  Schedule schedule;
};

Evaluator::Evaluator(const Job& job, const Items& items, const Destination& destination, Devices& devices,
                     Timings& timings, Warn warn)
    : job_(job),
      items_(items),
      destination_(destination),
      devices_(devices),
      timings_(timings),
      warn_(std::move(warn)) {
  // The only item of a job reads all its inputs by bands.
  if (items.leading_files().size() == 1 && job.batch.each == io::Each::Nothing) return;
  u64 room = job.max_memory / 4;
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    if (!items.shared()[input] || items.shared()[input]->has_members()) continue;
    io::Reader reader = open_input(input, *items.shared()[input]);
    // One that is too large to keep is read again for each item, if it can be.
    const u64 bytes = reader.info.plane_bytes() * reader.info.channels.size();
    if (bytes > room && reader.access != io::Reader::Access::Once) continue;
    room -= std::min(bytes, room);
    shared_[input].reader = std::move(reader);
  }
}

io::Reader Evaluator::open_input(std::size_t input, const Origin& origin) {
  return timings_.measure(Phase::Decode, [&] { return origin.open(items_.options_for(input)); });
}

void Evaluator::load_shared() {
  for (auto& [input, shared] : shared_) {
    shared.planes[&devices_.cpu()] =
        timings_.measure(Phase::Decode, [&reader = shared.reader] { return reader.read(); }).planes;
    shared.reader = {shared.reader.info};
  }
  limits_.clear();
}

/// The engine takes its planes directly, unless each item may need them on another grid.
io::Reader Evaluator::shared_reader(std::size_t input) {
  const ImageInfo& info = shared_.at(input).reader.info;
  if (!job_.extent) return {info};
  io::Reader reader = in_memory(info, [this, input] { return shared_planes(input, devices_.cpu()); });
  reader.max_memory = job_.max_memory / job_.inputs.size();
  return reader;
}

OpenItem Evaluator::open(const Item& item) {
  if (item.failure) std::rethrow_exception(item.failure);
  OpenItem opened;
  for (std::size_t input = 0; input < item.origins.size(); ++input) {
    opened.readers.push_back(
        shared_.contains(input)
            ? shared_reader(input)
            : open_input(input, item.origins[input] ? *item.origins[input] : *items_.shared()[input]));
  }
  const std::optional<io::Box> crop = job_.inputs.empty() ? std::nullopt : job_.inputs.front().options.crop;
  if (job_.extent) io::lay_on_one_grid(opened.readers, *job_.extent, crop);
  std::vector<ImageInfo> headers(opened.readers.size());
  std::ranges::transform(opened.readers, headers.begin(), &io::Reader::info);
  if (job_.batch.each != io::Each::Slice) require_cropped_slices(headers, crop);
  require_time_points(headers, job_.inputs);
  opened.work =
      timings_.measure(Phase::StartUp, [&] { return std::make_unique<ItemGraph>(job_, destination_, headers); });
  if (!job_.extent) io::warn_of_misplaced(headers, warn_);
  return opened;
}

std::shared_ptr<const Executable> Evaluator::plan(const OpenItem& opened) {
  return timings_.measure(Phase::StartUp,
                          [&] { return plans_.find(opened.work->graph, opened.work->values, devices_.cpu()); });
}

Schedule Evaluator::schedule(const Item& item, const OpenItem& opened) {
  return prepare(item, opened, devices_.cpu()).schedule;
}

std::vector<Buffer> Evaluator::shared_planes(std::size_t input, Backend& backend) {
  const std::scoped_lock lock(mutex_);
  Shared& shared = shared_.at(input);
  if (shared.planes.empty()) return std::vector<Buffer>(shared.reader.info.channels.size());  // Nothing will run.
  if (!shared.planes.contains(&backend)) {
    std::vector<Buffer> uploaded = shared.planes.at(&devices_.cpu());
    for (Buffer& plane : uploaded) plane = backend.upload(plane);
    shared.planes[&backend] = std::move(uploaded);
  }
  return shared.planes.at(&backend);
}

/// What is in memory when a back end gets its first item stays there: the plan, the shared inputs, a GPU's driver.
Limits Evaluator::limits_on(Backend& backend) {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = limits_.try_emplace(&backend);
  if (is_new) {
    const u64 taken = std::max(resident_bytes(), kProgramBytes) - kProgramBytes;
    if (!backend.is_host() && taken > job_.max_memory) {
      warn_(fmt::format("the GPU's driver and compiler take {} of the host's memory, which is over --max-memory",
                        bytes_text(static_cast<f64>(taken))));
    }
    known->second.host_bytes = job_.max_memory - std::min(taken, job_.max_memory / 4 * 3);
    // The pool's blocks are not all of one size, so it needs some room to spare.
    if (!backend.is_host())
      known->second.device_bytes = std::min(backend.free_bytes() / 4 * 3, job_.max_gpu_memory.value_or(Limits::kNone));
  }
  Limits limits = known->second;
  limits.host_bytes -= std::min(aside_, limits.host_bytes / 2);
  return limits;
}

Warn Evaluator::warner_for(const Item& item) const {
  return [this, &item](const std::string& remark) { warn_(items_.is_batch() ? naming_item(item, remark) : remark); };
}

Evaluator::Attempt Evaluator::prepare(const Item& item, const OpenItem& opened, Backend& backend) {
  const ItemGraph& work = *opened.work;
  Attempt attempt;
  attempt.executable = timings_.measure(Phase::StartUp, [&] { return plans_.find(work.graph, work.values, backend); });
  for (std::size_t input = 0; input < opened.readers.size(); ++input) {
    attempt.sources.push_back(shared_.contains(input) && !job_.extent ? Source::of(shared_planes(input, backend))
                                                                      : Source{&opened.readers[input]});
  }
  if (work.digest) {
    attempt.digest = work.digest(item.title(), warner_for(item));
    attempt.consumers.push_back(
        {.outputs = work.values.size(), .working_bytes = attempt.digest->bytes(), .wanted = attempt.digest->wanted()});
  }
  for (const ItemGraph::Result& result : work.results) {
    Consumer& consumer = attempt.consumers.emplace_back(Consumer{result.values});
    if (const auto* image = std::get_if<ImageInfo>(&result.header)) {
      const io::WriterNeeds needs =
          destination_.is_store()
              ? io::zarr_needs(*image, {.chunks = job_.chunks}, writers_share(job_))
              : io::writer_needs(destination_.format_for(Kind::Image), *image, job_.compression, writers_share(job_));
      consumer.working_bytes = needs.working_bytes;
      consumer.grain = needs.grain;
    }
  }
  attempt.limits = limits_on(backend);
  try {
    attempt.schedule = make_schedule(*attempt.executable, attempt.sources, attempt.consumers, attempt.limits);
  } catch (const MemoryLimitError& error) {
    throw MemoryLimitError("{}", naming_item(item.name, error.what()));
  }
  return attempt;
}

u64 Evaluator::room_for_pipes() const { return items_.is_batch() ? 0 : job_.max_memory / 4; }

bool Evaluator::could_start_over(const OpenItem& opened, const Sink& sink) const {
  return piped_bytes(opened, sink) <= room_for_pipes();
}

void Evaluator::keep_pipes(OpenItem& opened, Sink& sink) {
  if (!reads_a_pipe(opened) && !sink.sends_at_once()) return;
  limits_on(devices_.current());  // Before the kept inputs are resident, or they would count twice.
  set_aside(room_for_pipes());
  const u64 inputs = timings_.measure(Phase::Decode, [&] { return keep_piped_inputs(opened); });
  sink.hold_in_memory((room_for_pipes() - inputs) / job_.outputs.size());
}

Written Evaluator::evaluate(const Item& item, OpenItem& opened, Sink& sink, const std::function<void(f64)>& progress) {
  const ItemGraph& work = *opened.work;
  Written written;
  bool has_read_a_pipe = false;
  const auto run_on = [&](Backend& backend) {
    if (has_read_a_pipe)
      throw Error("{}: the GPU ran out of memory after the pipe was read; lower --max-gpu-memory", item.name);
    Attempt attempt = prepare(item, opened, backend);
    const MemoryBudget::Share share(budget_, attempt.schedule.peak, attempt.limits);
    Sink::ItemWriter writer =
        sink.open(item, &backend != &devices_.cpu() && devices_.may_leave_gpu() && sink.sends_at_once());
    if (attempt.digest)
      attempt.consumers.front().take = [&](Band layers, const auto& planes) { attempt.digest->add(layers, planes); };
    for (std::size_t output = 0; output < work.results.size(); ++output) {
      ResultHeader header = work.results[output].header;
      if (auto* image = std::get_if<ImageInfo>(&header)) image->source = item.name;
      attempt.consumers[output].wanted = writer.wanted(header);
      attempt.consumers[output].spares_steps = true;
      attempt.consumers[output].take = [&writer, output, header](Band layers, const auto& buffers) {
        writer.write(output, header, layers, buffers);
      };
    }
    has_read_a_pipe = reads_a_pipe(opened);
    run(*attempt.executable, attempt.schedule, attempt.sources, attempt.consumers,
        {.checks = work.graph.checks(),
         .warn = warner_for(item),
         .progress = progress,
         .timings = job_.time ? &timings_ : nullptr});
    if (attempt.digest)
      write_whole(writer, item, timings_.measure(Phase::Compute, [&] { return attempt.digest->finish(); }));
    written = timings_.measure(Phase::Encode, [&] { return writer.finish(); });
  };

  timings_.measure(Phase::StartUp, [&] { devices_.current(); });
  try {
    const bool may_start_over = devices_.may_leave_gpu();
    if (plan(opened)->plan().stages.empty() || (may_start_over && !could_start_over(opened, sink))) {
      run_on(devices_.cpu());
    } else {
      if (may_start_over) keep_pipes(opened, sink);
      devices_.run(run_on);
    }
  } catch (const MemoryLimitError& error) {
    throw Error("{}", naming_item(item.name, error.what()));
  }
  return written;
}

}  // namespace sumac::batch
