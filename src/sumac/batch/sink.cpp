#include "sumac/batch/sink.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "sumac/io/number_text.hpp"

namespace sumac::batch {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<u64, u64>> file_id(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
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

std::string path_of(const Destination& destination, std::string_view stem, Kind kind) {
  return destination.is_per_item() ? destination.path_for(stem, kind) : destination.path();
}

void require_distinct(const std::vector<Destination>& destinations, Kind kind) {
  std::set<fs::path> paths;
  for (const Destination& destination : destinations) {
    std::error_code unreachable;
    if (!paths.insert(fs::weakly_canonical(fs::absolute(path_of(destination, "item", kind)), unreachable)).second)
      throw UsageError("{}: both lists would go there; give each a name of its own", destination.path());
  }
}

void create_folders_for(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw Error("{}: cannot create this folder: {}", folder.string(), error.message());
}

std::string bare_numbers(const List& numbers) {
  std::string line;
  for (const Column& column : numbers.columns) line += io::sample_text(column.values.data(), column.dtype, 0) + ' ';
  line.back() = '\n';
  return line;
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
    if (destination.is_per_item()) continue;
    if (items.is_batch()) create_folders_for(destination.path());
    shared_.push_back(open(destination, destination.path()));
  }
}

void Sink::require_inputs_spared(const std::vector<ListedFile>& items) {
  if (job_.force) return;
  const auto require_spared = [&](const std::string& path, const std::string& frame_name) {
    const auto id = path == "-" ? std::nullopt : file_id(path);
    if (!id) return;
    if (!input_ids_) input_ids_ = ids_of_inputs(job_, items_);
    if (std::ranges::binary_search(*input_ids_, *id) || id == file_id(frame_name))
      throw UsageError("{}: it is an input too; write somewhere else, or replace it with --force", path);
  };
  for (const Destination& destination : destinations_) {
    if (!destination.is_per_item()) {
      require_spared(destination.path(), "");
      continue;
    }
    for (const ListedFile& item : items)
      require_spared(destination.path_for(item.stem(), kind_), items_.is_stream() ? item.path : "");
  }
}

void Sink::claim(const Item& item) {
  if (!items_.is_stream() || shared_.size() == destinations_.size()) return;
  require_inputs_spared({ListedFile::mirroring(item.name, item.mirrored_folders())});
  if (!claimed_stems_.insert(item.stem).second)
    throw Error("{}: an earlier frame has the same stem, so they would have one output; rename one", item.name);
}

bool Sink::has(const Item& item) const {
  return std::ranges::all_of(destinations_, [&](const Destination& destination) {
    return file_id(destination.path_for(item.stem, kind_)).has_value();
  });
}

Sink::Open Sink::open(const Destination& destination, const std::string& path) const {
  Open opened{std::make_unique<io::Output>(path), nullptr, destination.format_for(kind_),
              items_.is_batch() && !destination.is_per_item()};
  if (kind_ != Kind::Image && opened.format != nullptr)
    opened.list = io::open_list(*opened.output, *opened.format, {job_.header, opened.combined});
  return opened;
}

void Sink::put(Open& open, const Result& result, const Item& item) const {
  if (const auto* text = std::get_if<std::string>(&result)) {
    open.output->write(*text);
  } else if (const auto* list = std::get_if<List>(&result)) {
    if (open.list)
      open.list->append(*list, item.name);
    else
      open.output->write(bare_numbers(*list));
  } else if (open.format != nullptr) {
    io::write_image(*open.output, *open.format, std::get<Image>(result), job_.compression);
  } else {
    io::write_frame(*open.output, std::get<Image>(result), {item.name, open.combined, item.mirrored_folders()});
  }
}

Written Sink::write(const Item& item, std::vector<Result> results) const {
  Written written;
  for (std::size_t i = 0; i < destinations_.size(); ++i) {
    if (!destinations_[i].is_per_item()) {
      written.pending.push_back(std::move(results[i]));
      continue;
    }
    const std::string path = destinations_[i].path_for(item.stem, kind_);
    create_folders_for(path);
    Open file = open(destinations_[i], path);
    put(file, results[i], item);
    if (file.list) file.list->finish();
    written.files.push_back(std::move(file.output));
  }
  return written;
}

void Sink::require_fit(const Item& item, const Written& written) const {
  for (std::size_t i = 0; i < written.pending.size(); ++i) {
    if (shared_[i].list) shared_[i].list->require_fit(std::get<List>(written.pending[i]), item.name);
  }
}

void Sink::append(const Item& item, const Written& written) {
  for (std::size_t i = 0; i < written.pending.size(); ++i) put(shared_[i], written.pending[i], item);
}

void Sink::finish(i64 failed_items) {
  for (Open& open : shared_) {
    if (open.list) open.list->finish();
    if (kind_ == Kind::Image && open.combined) io::write_batch_end(*open.output, failed_items);
  }
  for (Open& open : shared_) open.output->commit();
}

}  // namespace sumac::batch
