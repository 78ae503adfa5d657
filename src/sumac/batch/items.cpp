#include "sumac/batch/items.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace sumac::batch {

namespace {

/// The frames of a pipe that may be under way, which share its memory.
u64 frames_at_once(const Job& job) { return kItemsAThread * job.threads.value_or(available_threads()); }

/// Whether a picture's result can leave before it is known if another follows.
bool hurries(const Job& job) {
  const OutputRequest& output = job.outputs.front();
  return job.batch.forced || (output.path == "-" && output.format != nullptr && output.format->makes_streams());
}

}  // namespace

io::Reader Origin::open(const io::ReadOptions& options) const {
  if (series) return series->open(member);
  if (piped) return io::open_image(*piped, options);
  if (stack) return io::open_stack({paths.begin(), paths.end()}, options);
  return io::open_image(std::filesystem::path(paths.front()), options);
}

std::string Item::title() const {
  return member ? fmt::format("{}, {} {}", name, word_for(member->each), member->number) : name;
}

Items::Items(const Job& job, const std::vector<std::string>& output_folders, Warn warn)
    : job_(job),
      warn_(std::move(warn)),
      has_files_(!output_folders.empty() || job.batch.forced),
      shared_(job.inputs.size()),
      files_(std::max<std::size_t>(job.inputs.size(), 1)) {
  if (is_batch() && job.inputs.empty())
    throw UsageError("a batch's outputs are named after its inputs, and there are none; give -o a file's name");
  for (std::size_t input = 0; input < job.inputs.size(); ++input) add_input(input, output_folders);
  choose_lead();
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    if (input != lead_ && !shared_[input])
      pairings_.try_emplace(input, job.batch.pair, job.inputs[lead_], leading_files(), job.inputs[input], files_[input],
                            warn_);
    if (shared_[input] && job.batch.each != io::Each::Nothing) open_series(input, *shared_[input]);
  }
}

io::ReadOptions Items::options_for(std::size_t input) const {
  io::ReadOptions options = job_.inputs[input].options;
  options.each = job_.batch.each;
  options.takes_first = job_.stages.size() == 1 && job_.stages.front().command == "info";
  options.max_memory = job_.max_memory / job_.inputs.size();
  options.may_broadcast = job_.inputs.size() > 1;
  options.warn = warn_;
  const auto shows_scale = [](const ops::Stage& stage) { return stage.keeps_samples || stage.command == "info"; };
  if (!std::ranges::all_of(job_.stages, shows_scale))
    options.note_scale = [this](const std::string& remark) { std::call_once(scale_noted_, warn_, remark); };
  if (job_.extent) options.crop.reset();  // It is a box of the common grid.
  return options;
}

void Items::add_input(std::size_t input, const std::vector<std::string>& output_folders) {
  const Input& given = job_.inputs[input];
  if (given.stack) {
    Origin& stack = shared_[input].emplace(Origin{{}, true, {}});
    for (ListedFile& file : list_files(given, job_.batch.recursive, output_folders))
      stack.paths.push_back(std::move(file.path));
  } else if (is_collection(given)) {
    files_[input] = list_files(given, job_.batch.recursive, output_folders);
  } else if (given.paths.front() != "-") {
    shared_[input] = Origin{given.paths, false, {}};
  } else if (io::InputStream stream(STDIN_FILENO, job_.max_memory / frames_at_once(job_), hurries(job_));
             stream.is_batch()) {
    stream_ = std::move(stream);
    lead_ = input;
  } else {
    shared_[input] = Origin{{}, false, stream.next()};
  }
}

void Items::choose_lead() {
  const auto listed = std::ranges::find_if(files_, [](const auto& files) { return !files.empty(); });
  single_ = !stream_ && listed == files_.end();
  has_files_ |= !single_;
  if (single_)
    files_.front().emplace_back(shared_.empty() ? "image" : shared_.front()->name());
  else if (!stream_)
    lead_ = listed - files_.begin();
}

std::optional<i64> Items::count() const {
  if (stream_ || (has_files_ && job_.batch.each != io::Each::Nothing)) return std::nullopt;
  const auto [index, shards] = job_.batch.shard.value_or(io::Shard{});
  auto all = static_cast<i64>(leading_files().size());
  if (!is_batch()) return all;
  for (const std::optional<Origin>& origin : shared_) {
    if (origin && origin->has_members()) all = origin->series->members().count;
  }
  return all / shards + (index < all % shards ? 1 : 0);
}

void Items::for_each_file(const std::function<void(const std::string&)>& visit) const {
  for (std::size_t input = 0; input < shared_.size(); ++input) {
    if (shared_[input])
      std::ranges::for_each(shared_[input]->paths, visit);
    else
      std::ranges::for_each(files_[input], visit, &ListedFile::path);
  }
}

void Items::open_series(std::size_t input, Origin& origin) const {
  if (origin.stack) throw UsageError("--each does not go with --stack; the files are a batch without either");
  const io::ReadOptions options = options_for(input);
  origin.series = std::make_shared<io::Series>(
      origin.piped ? *origin.piped : io::open_source(origin.paths.front(), options.max_memory), options);
}

/// An input with one member, or none, serves them all.
Band Items::open_members(Item& file) const {
  Band members;
  const Origin* longest = nullptr;
  for (std::size_t input = 0; input < shared_.size(); ++input) {
    std::optional<Origin>& own = file.origins[input];
    if (own) open_series(input, *own);
    if (!own && shared_[input]->has_members()) own = shared_[input];
    const Origin& origin = own ? *own : *shared_[input];
    const Band its = origin.series->members();
    if (members.count > 1 && its.count > 1 && its != members) {
      throw Error("{} has {} {}s, but {} has {}", longest->name(), members.count, word_for(job_.batch.each),
                  origin.name(), its.count);
    }
    if (its.count <= members.count) continue;
    members = its;
    longest = &origin;
  }
  if (members.count == 0)
    throw UsageError(
        "{}: it has no time points for --each t; --each z takes its slices, and --axes tyx makes time of them",
        file.name);
  return members;
}

/// With --each, shards share out the files if there are several, and else the members.
std::optional<Item> Items::next() {
  if (job_.batch.each == io::Each::Nothing) return next_file();
  const io::Shard shard = has_files_ ? io::Shard{} : job_.batch.shard.value_or(io::Shard{});
  do {
    if (latest_ && !latest_->member->is_last()) {
      ++latest_->member->number;
      continue;
    }
    latest_.reset();
    std::optional<Item> file = next_file();
    if (!file) return std::nullopt;
    try {
      const Band members = open_members(*file);
      file->member = {job_.batch.each, members.first, members};
    } catch (const Error&) {
      file->failure = std::current_exception();
      return file;
    }
    latest_ = std::move(file);
  } while (!shard.takes(latest_->member->number - latest_->member->all.first));
  for (std::optional<Origin>& origin : latest_->origins) {
    if (origin) origin->member = latest_->member->number;
  }
  return latest_;
}

std::optional<Item> Items::next_file() {
  const io::Shard shard = has_files_ ? job_.batch.shard.value_or(io::Shard{}) : io::Shard{};
  while (std::optional<Item> item = next_of_any_shard()) {
    if (shard.takes(position_++)) return item;
  }
  return std::nullopt;
}

std::optional<Item> Items::next_of_any_shard() {
  if (!stream_) {
    if (std::cmp_equal(position_, leading_files().size())) return std::nullopt;
    const ListedFile& lead = leading_files()[position_];
    return make_item(lead, {{lead.path}, false, {}});
  }
  std::optional<io::Source> frame = stream_->next();
  if (frame) return make_item(ListedFile::mirroring(frame->name, frame->mirrored_folders), {{}, false, frame});
  require_no_leftovers();
  return std::nullopt;
}

Item Items::make_item(const ListedFile& lead, Origin origin) const {
  Item item{lead.path, std::string(lead.stem()), std::vector<std::optional<Origin>>(shared_.size())};
  if (single_) return item;
  item.origins[lead_] = std::move(origin);
  for (std::size_t input = 0; input < shared_.size(); ++input) {
    if (input != lead_ && !shared_[input])
      item.origins[input] = Origin{{pairings_.at(input).partner(lead, position_).path}, false, {}};
  }
  return item;
}

void Items::require_no_leftovers() const {
  const i64 frames = position_ + failed_upstream();
  for (std::size_t input = 0; input < shared_.size(); ++input) {
    if (std::cmp_greater(files_[input].size(), frames)) {
      throw Error("'{}' has {} files, but only {} images came from stdin to pair with them", job_.inputs[input].name,
                  files_[input].size(), frames);
    }
  }
}

std::string naming_item(const std::string& name, const std::string& message) {
  return message.find(name) == std::string::npos ? name + ": " + message : message;
}

std::string naming_item(const Item& item, const std::string& message) {
  if (item.member && message.starts_with(item.name + ": ")) return item.title() + message.substr(item.name.size());
  return naming_item(item.title(), message);
}

}  // namespace sumac::batch
