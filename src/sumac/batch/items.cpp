#include "sumac/batch/items.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace sumac::batch {

namespace {

/// The frames of a pipe that may be under way, which share its memory.
u64 frames_at_once(const Job& job) { return kItemsAThread * job.threads.value_or(available_threads()); }

}  // namespace

io::Reader Origin::open(const io::ReadOptions& options) const {
  if (piped) return io::open_image(*piped, options);
  if (stack) return io::open_stack({paths.begin(), paths.end()}, options);
  return io::open_image(std::filesystem::path(paths.front()), options);
}

Items::Items(const Job& job, const std::vector<std::string>& output_folders, bool batch_output)
    : job_(job),
      batch_(batch_output || job.batch.forced),
      shared_(job.inputs.size()),
      files_(std::max<std::size_t>(job.inputs.size(), 1)),
      by_stem_(job.inputs.size()) {
  if (batch_ && job.inputs.empty()) throw UsageError("a batch needs an input to name its items; give -o a file's name");
  for (std::size_t input = 0; input < job.inputs.size(); ++input) add_input(input, output_folders);
  choose_lead();
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    if (input != lead_ && !files_[input].empty()) pair_with_lead(input);
  }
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
  } else if (io::InputStream stream(STDIN_FILENO, job_.max_memory / frames_at_once(job_)); stream.is_batch()) {
    stream_ = std::move(stream);
    lead_ = input;
  } else {
    shared_[input] = Origin{{}, false, stream.next()};
  }
}

void Items::choose_lead() {
  const auto listed = std::ranges::find_if(files_, [](const auto& files) { return !files.empty(); });
  single_ = !stream_ && listed == files_.end();
  batch_ |= !single_;
  if (single_)
    files_.front().emplace_back(shared_.empty() ? "image" : shared_.front()->name());
  else if (!stream_)
    lead_ = listed - files_.begin();
}

void Items::pair_with_lead(std::size_t input) {
  const std::vector<ListedFile>& leads = leading_files();
  const std::vector<ListedFile>& files = files_[input];
  if (job_.batch.pair_by_order) {
    // An item that failed earlier in the pipe leaves no frame, and would shift all that follow.
    if (stream_) throw UsageError("the frames of a pipe pair up only by stem; leave out --pair order");
    if (files.size() == leads.size()) return;
    throw Error("'{}' has {} files but '{}' has {}, so they cannot pair up in order", job_.inputs[lead_].name,
                leads.size(), job_.inputs[input].name, files.size());
  }
  for (const auto* listed : {&leads, &files}) require_distinct_stems(*listed, "they cannot pair up by stem");
  by_stem_[input] = order_by_stem(files);
  if (stream_) return;

  std::vector<bool> paired(files.size());
  for (const ListedFile& lead : leads) paired[&partner(input, lead, 0) - files.data()] = true;
  if (const auto lone = std::find(paired.begin(), paired.end(), false); lone != paired.end()) {
    throw Error("{}: no file of '{}' has its stem; add one, or use --pair order", files[lone - paired.begin()].path,
                job_.inputs[lead_].name);
  }
}

const ListedFile& Items::partner(std::size_t input, const ListedFile& lead, std::size_t position) const {
  const std::vector<ListedFile>& files = files_[input];
  if (job_.batch.pair_by_order) return files[position];
  const auto stem_of = [&](std::size_t i) { return files[i].stem(); };
  const auto found = std::ranges::lower_bound(by_stem_[input], lead.stem(), {}, stem_of);
  if (found != by_stem_[input].end() && stem_of(*found) == lead.stem()) return files[*found];
  throw Error("{}: no file of '{}' has its stem; add one, or use --pair order", lead.path, job_.inputs[input].name);
}

std::optional<i64> Items::count() const {
  if (stream_) return std::nullopt;
  const auto [index, shards] = job_.batch.shard.value_or(BatchOptions::Shard{});
  const auto all = static_cast<i64>(leading_files().size());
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

std::optional<Item> Items::next() {
  const auto [index, shards] = job_.batch.shard.value_or(BatchOptions::Shard{});
  while (std::optional<Item> item = next_of_any_shard()) {
    if (position_++ % shards == index) return item;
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
      item.origins[input] = Origin{{partner(input, lead, position_).path}, false, {}};
  }
  return item;
}

void Items::require_no_leftovers() const {
  const i64 frames = position_ + failed_upstream();
  for (std::size_t input = 0; input < shared_.size(); ++input) {
    if (std::cmp_greater(files_[input].size(), frames)) {
      throw Error("'{}' has {} files, but only {} frames came from stdin to pair with them", job_.inputs[input].name,
                  files_[input].size(), frames);
    }
  }
}

std::string naming_item(const std::string& name, const std::string& message) {
  return message.find(name) == std::string::npos ? name + ": " + message : message;
}

}  // namespace sumac::batch
