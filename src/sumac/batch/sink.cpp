#include "sumac/batch/sink.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "sumac/batch/job_identity.hpp"

namespace sumac::batch {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<u64, u64>> file_id(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || (!S_ISREG(status.st_mode) && !io::is_store(path))) return std::nullopt;
  return std::pair{status.st_dev, status.st_ino};
}

/// An image from a pipe stands for the file that it is named after.
std::vector<std::pair<u64, u64>> ids_of_inputs(const Job& job, const Items& items) {
  std::vector<std::pair<u64, u64>> ids;
  const auto add = [&](const std::string& path) {
    if (const auto id = file_id(path == "-" ? "/dev/stdin" : path)) ids.push_back(*id);
  };
  items.for_each_file([&](const std::string& path) {
    add(path);
    std::ranges::for_each(io::data_files_of(path), add);
    // An array goes with the store that holds it.
    if (io::is_store(path)) {
      for (fs::path above = fs::path(path) / ".."; io::is_store(above) && file_id(above) != ids.back(); above /= "..")
        add(above);
    }
  });
  std::ranges::for_each(job.other_inputs, add);
  for (const std::optional<Origin>& origin : items.shared()) {
    if (origin && origin->piped) add(origin->name());
  }
  for (const Input& input : job.inputs) {
    add(input.files_from);
    std::ranges::for_each(input.paths, add);
  }
  std::ranges::sort(ids);
  return ids;
}

void append_held(ResultFile& file, const Item& item, const HeldResult& held) {
  file.begin(held.header(), item);
  held.replay([&](Band layers, std::span<const Buffer> buffers) { file.write(layers, buffers); });
  file.end();
}

/// With --each, a list's first column is the number of its member.
void add_member_column(const SeriesMember& member, List& header, std::vector<Buffer>& columns) {
  const i64 rows = header.with(columns).rows;
  const Buffer numbers = Buffer::allocate(rows * sizeof(i64));
  std::fill_n(numbers.as<i64>(), rows, member.number);
  header.columns.insert(header.columns.begin(), {word_for(member.each), DType::I64, {}});
  columns.insert(columns.begin(), numbers);
}

fs::path canonical(const std::string& path) {
  std::error_code unreachable;
  const fs::path found = fs::weakly_canonical(fs::absolute(path), unreachable);
  return unreachable ? fs::path(path) : found;
}

void require_distinct(const std::vector<Destination>& destinations, Kind kind) {
  std::set<fs::path> paths;
  for (const Destination& destination : destinations) {
    if (!paths.insert(canonical(destination.path_for("item", kind))).second)
      throw UsageError("{}: both lists would go there; give each a name of its own", destination.path());
  }
}

void create_folders_for(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw Error("{}: cannot create this folder: {}", folder.string(), error.message());
}

}  // namespace

void Written::commit() {
  for (const auto& file : std::exchange(files, {})) file->commit();
}

Sink::Sink(const Job& job, const Items& items, const std::vector<Destination>& destinations, Kind kind)
    : job_(job), items_(items), destinations_(destinations), kind_(kind) {
  for (const Destination& destination : destinations) destination.require_room_for(kind);
  require_distinct(destinations, kind);
  require_inputs_spared(items.leading_files());
  for (const Destination& destination : destinations) {
    if (destinations.size() > 1 && !destination.is_per_file()) claimed_[canonical(destination.path())] = "all items";
  }
  for (const ListedFile& item : items.leading_files()) claim_files(item);
  for (const Destination& destination : destinations) {
    shared_.push_back(
        destination.is_per_item() || destination.is_per_file() ? nullptr : open_file(destination, destination.path()));
  }
}

void Sink::require_spared(const std::string& path, const std::string& frame_name) {
  const auto id = job_.force || path == "-" ? std::nullopt : file_id(path);
  if (!id) return;
  if (!input_ids_) input_ids_ = ids_of_inputs(job_, items_);
  if (std::ranges::binary_search(*input_ids_, *id) || id == file_id(frame_name))
    throw UsageError("{}: it is an input too; write somewhere else, or replace it with --force", path);
}

void Sink::require_inputs_spared(const std::vector<ListedFile>& items) {
  for (const Destination& destination : destinations_) {
    if (!destination.is_per_file()) {
      require_spared(destination.path(), "");
      continue;
    }
    for (const ListedFile& item : items)
      require_spared(destination.path_for(item.stem(), kind_), items_.is_stream() ? item.path : "");
  }
}

/// With one output, distinct stems are enough.
void Sink::claim_files(const ListedFile& item) {
  for (const Destination& destination : destinations_) {
    if (destinations_.size() == 1 || !destination.is_per_file()) continue;
    const std::string path = destination.path_for(item.stem(), kind_);
    const auto [owner, is_new] = claimed_.try_emplace(canonical(path), item.path);
    if (!is_new)
      throw Error("{}: it would take a list of {} and one of {}; give each output a folder of its own", path,
                  owner->second, item.path);
  }
}

void Sink::claim(const Item& item) {
  for (const Destination& destination : destinations_) {
    if (item.member && destination.is_per_item())
      require_spared(destination.path_for(item.stem, kind_, item.member->number), "");
  }
  const bool is_new_file = !item.member || item.member->is_first();
  if (!items_.is_stream() || !is_new_file || std::ranges::none_of(destinations_, &Destination::is_per_file)) return;
  const ListedFile frame = ListedFile::mirroring(item.name, item.mirrored_folders());
  require_inputs_spared({frame});
  if (!claimed_stems_.insert(item.stem).second)
    throw Error("{}: an earlier image in the pipe has the same stem, so they would have one output; rename one",
                item.name);
  claim_files(frame);
}

bool Sink::has(const Item& item) const {
  return std::ranges::all_of(destinations_, [&](const Destination& destination) {
    return file_id(destination.path_for(item.stem, kind_, item.member ? item.member->number : 0)).has_value();
  });
}

bool Sink::sends_at_once() const {
  return !items_.is_batch() && std::ranges::any_of(destinations_, &Destination::is_stream);
}

bool Sink::holds_results() const {
  return items_.is_batch() && !std::ranges::all_of(destinations_, &Destination::is_per_item);
}

std::unique_ptr<ResultFile> Sink::open_file(const Destination& destination, const std::string& path) const {
  if (items_.is_batch()) create_folders_for(path);
  io::ZarrOptions zarr{job_.compression, job_.chunks};
  if (destination.is_store() && !items_.is_batch()) {
    zarr.identity = identity_of(job_, items_);
    zarr.shard = job_.batch.shard;
    zarr.skips_existing = job_.batch.skip_existing;
    if (zarr.shard && zarr.identity.empty())
      throw UsageError("--shard needs files as inputs, since every shard reads them");
  }
  return std::make_unique<ResultFile>(
      job_, destination, path,
      ResultFile::Settings{kind_, items_.has_files() && !destination.is_per_file(), zarr, writers_share(job_)});
}

Sink::ItemWriter Sink::open(const Item& item, bool hold) {
  for (std::size_t i = 0; i < shared_.size() && !items_.is_batch(); ++i) {
    if (shared_[i]->is_untouched()) continue;
    if (destinations_[i].is_stream())
      throw Error("{}: the GPU ran out of memory after part of the result was sent; lower --max-gpu-memory", item.name);
    shared_[i] = open_file(destinations_[i], destinations_[i].path());
  }
  return {*this, item, hold || items_.is_batch()};
}

Sink::ItemWriter::ItemWriter(Sink& sink, const Item& item, bool holds)
    : sink_(sink), item_(item), holds_(holds), targets_(sink.destinations_.size()) {}

void Sink::ItemWriter::write(std::size_t output, const ResultHeader& header, Band layers,
                             std::span<const Buffer> buffers) {
  const auto take = [&](const ResultHeader& kind, std::span<const Buffer> part) {
    Target& target = begun(output, kind);
    target.held ? target.held->add(layers, part) : target.file->write(layers, part);
  };
  if (!item_.member || !std::holds_alternative<List>(header)) return take(header, buffers);
  List list = std::get<List>(header);
  std::vector<Buffer> columns(buffers.begin(), buffers.end());
  add_member_column(*item_.member, list, columns);
  take(list, columns);
}

std::optional<std::vector<Band>> Sink::ItemWriter::wanted(const ResultHeader& header) {
  if (sink_.items_.is_batch() || !sink_.destinations_.front().is_store()) return std::nullopt;
  return begun(0, header).file->wanted();
}

Sink::ItemWriter::Target& Sink::ItemWriter::begun(std::size_t output, const ResultHeader& header) {
  Target& target = targets_[output];
  if (target.file == nullptr && !target.held) {
    const Destination& destination = sink_.destinations_[output];
    if (destination.is_per_item()) {
      target.own_file = sink_.open_file(
          destination, destination.path_for(item_.stem, sink_.kind_, item_.member ? item_.member->number : 0));
      target.file = target.own_file.get();
    } else if (holds_) {
      target.held.emplace(header, sink_.held_bytes_);
    } else {
      target.file = sink_.shared_[output].get();
    }
    if (target.file != nullptr) target.file->begin(header, item_);
  }
  return target;
}

Written Sink::ItemWriter::finish() {
  Written written;
  for (Target& target : targets_) {
    if (target.held) written.pending.push_back(std::move(*target.held));
    if (target.file != nullptr) target.file->end();
    if (target.own_file) written.files.emplace_back(std::move(target.own_file))->finish(0);
  }
  return written;
}

void Sink::require_fit(const Item& item, const Written& written) const {
  auto held = written.pending.begin();
  for (std::size_t i = 0; i < shared_.size() && held != written.pending.end(); ++i) {
    if (shared_[i]) shared_[i]->require_fit(held->header(), item);
    if (!destinations_[i].is_per_item()) ++held;
  }
}

void Sink::append(const Item& item, const Written& written) {
  auto held = written.pending.begin();
  for (std::size_t i = 0; i < shared_.size() && held != written.pending.end(); ++i) {
    if (destinations_[i].is_per_item()) continue;
    shared_[i] ? append_held(*shared_[i], item, *held) : append_to_own_file(i, item, *held);
    ++held;
  }
}

/// It appears only if it gets every member.
void Sink::append_to_own_file(std::size_t output, const Item& item, const HeldResult& held) {
  const Destination& destination = destinations_[output];
  auto& [file, stem, next] = joints_[output];
  if (item.member->is_first()) {
    file = open_file(destination, destination.path_for(item.stem, kind_));
  } else if (item.member->number != next || item.stem != stem) {
    file.reset();
  }
  if (!file) return;
  stem = item.stem;
  next = item.member->number + 1;
  append_held(*file, item, held);
  if (!item.member->is_last()) return;
  file->finish(0);
  std::exchange(file, nullptr)->commit();
}

i64 Sink::finish(i64 failed_items) {
  std::erase(shared_, nullptr);
  for (const auto& file : shared_) file->finish(failed_items);
  i64 blocks_left = 0;
  for (const auto& file : shared_) blocks_left += file->commit();
  return blocks_left;
}

}  // namespace sumac::batch
