#include "sumac/backend/merge.hpp"

#include <algorithm>
#include <cstring>

#include "sumac/core/memory_limit.hpp"

namespace sumac {
namespace {

/// The rows so far, of which each key's best is certainly one.
class Rows {
 public:
  void add(const MergeStep& step, const Frame& frame, Backend& backend) {
    const i64 rows = frame.slots[step.keys].list_rows();
    if (rows == 0) return;
    const auto fetch = [&](Slot slot) { return backend.download(frame.slots[slot].memory); };
    const Buffer keys = fetch(step.keys);
    const Buffer ranks = fetch(step.ranks);
    for (i64 row = 0; row < rows; ++row)
      entries_.push_back({keys.as<u64>()[row], ranks.as<u64>()[row], entries_.size()});
    columns_.resize(step.columns.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Buffer values = fetch(step.columns[i].from);
      columns_[i].insert(columns_[i].end(), values.data(), values.data() + values.size());
    }
    // Waiting until the rows have doubled keeps the work in proportion to all of them.
    if (entries_.size() > 2 * distinct_ || bytes() > frame.spare_bytes) keep_best();
    if (bytes() <= frame.spare_bytes) return;
    throw MemoryLimitError(
        "the first {} keys already need {} of memory; raise --max-memory, or choose fewer with --where", distinct_,
        bytes_text(static_cast<f64>(bytes())));
  }

  void finish(const MergeStep& step, Frame& frame, Backend& backend) {
    keep_best();
    columns_.resize(step.columns.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto values = std::make_shared<std::vector<std::byte>>(std::move(columns_[i]));
      frame.slots[step.columns[i].to] = View::list(backend.upload({{values, values->data()}, values->size()}));
    }
  }

 private:
  struct Entry {
    u64 key;
    u64 rank;
    u64 row;

    auto operator<=>(const Entry&) const = default;
  };

  /// Growing or sorting an array takes as much again.
  u64 bytes() const {
    u64 all = entries_.size() * sizeof(Entry);
    for (const std::vector<std::byte>& column : columns_) all += column.size();
    return 2 * all;
  }

  void keep_best() {
    const std::size_t rows = entries_.size();
    if (rows == distinct_) return;
    const auto added = entries_.begin() + static_cast<i64>(distinct_);
    if (!std::is_sorted(added, entries_.end())) std::sort(added, entries_.end());
    std::vector<Entry> merged(rows);
    std::merge(entries_.begin(), added, added, entries_.end(), merged.begin());
    entries_ = std::move(merged);
    entries_.erase(std::ranges::unique(entries_, {}, &Entry::key).begin(), entries_.end());
    distinct_ = entries_.size();
    for (std::vector<std::byte>& column : columns_) {
      const std::size_t size = column.size() / rows;
      std::vector<std::byte> kept(distinct_ * size);
      for (std::size_t i = 0; i < distinct_; ++i) std::memcpy(&kept[i * size], &column[entries_[i].row * size], size);
      column = std::move(kept);
    }
    for (std::size_t i = 0; i < distinct_; ++i) entries_[i].row = i;
  }

  std::vector<Entry> entries_;
  std::vector<std::vector<std::byte>> columns_;
  /// So many of the first entries are sorted, with distinct keys.
  std::size_t distinct_ = 0;
};

}  // namespace

Task merge_on_host(const MergeStep& step, Backend& backend) {
  return {[&step, &backend](Frame& frame) {
    if (frame.band.count == step.shape.layers()) {
      for (const auto& [from, to] : step.columns) frame.slots[to] = frame.slots[from];
      return;
    }
    Rows& rows = frame.carried([] { return Rows(); });
    rows.add(step, frame, backend);
    if (frame.band.end() == step.shape.layers()) rows.finish(step, frame, backend);
  }};
}

}  // namespace sumac
