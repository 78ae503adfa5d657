#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "sumac/backend/cpu/window_layout.hpp"

namespace sumac::cpu {

/// The fold of a window that slides over items, each of which is some rows. The older items hold the fold from
/// themselves to the newest of them, and one running fold covers the newer ones; when the older run out, the newer
/// take their place. That happens at the same centres wherever it started, so floats round alike in any tile or band.
/// Sums of integers need only the running fold. Other folds use it only across slices.
class WindowQueue {
 public:
  WindowQueue(const WindowLayout& layout, int axis, i64 rows)
      : layout_(layout),
        radius_(layout.radius[axis]),
        length_(layout.length[axis]),
        capacity_(std::min(2 * radius_ + (layout.subtracts ? 2 : 1), length_)),
        item_bytes_(rows * layout.row_bytes),
        items_(zeroed((capacity_ + (layout.subtracts ? 2 : 1)) * item_bytes_)) {}

  /// Empties it, before the window around `centre`. Items will have this many rows and columns.
  void restart(i64 centre, i64 rows, i64 columns, bool with_counts) {
    begin_ = end_ = std::max<i64>(centre - radius_, 0);
    first_newer_ = -1;
    rows_ = rows;
    columns_ = columns;
    with_counts_ = with_counts;
    if (layout_.subtracts) std::memset(running(), 0, item_bytes_);
  }

  /// Moves to the window around `centre`. `fetch(index, item)` fills each item that enters.
  template <class Fetch>
  void move_to(i64 centre, Fetch fetch) {
    const i64 begin = std::max<i64>(centre - radius_, 0);
    const i64 end = std::min(centre + radius_ + 1, length_);
    if (layout_.subtracts) {
      while (end_ < end || begin_ < begin) {
        if (end_ < end) fetch(end_, item(end_));
        exchange(end_ < end ? item(end_++) : zeros(), begin_ < begin ? item(begin_++) : zeros());
      }
      return;
    }
    begin_ = begin;
    const i64 first_newer = std::min(centre - centre % (2 * radius_ + 1) + radius_ + 1, length_);
    if (std::exchange(first_newer_, first_newer) != first_newer) {
      for (; end_ < first_newer_; ++end_) fetch(end_, item(end_));
      for (i64 index = end_ - 2; index >= begin_; --index) join(item(index), item(index), item(index + 1), rows_);
    }
    for (; end_ < end; ++end_) {
      fetch(end_, item(end_));
      if (end_ > first_newer_) join(running(), newer(end_), item(end_), rows_);
    }
  }

  /// Writes one row of the window's fold.
  void read(i64 row, std::byte* out) const {
    const i64 offset = row * layout_.row_bytes;
    if (layout_.subtracts || first_newer_ == end_) {
      std::memcpy(out, (layout_.subtracts ? running() : item(begin_)) + offset, layout_.row_bytes);
    } else {
      join(out, item(begin_) + offset, newer(end_) + offset, 1);
    }
  }

  /// If the layout subtracts, this is the whole window's fold.
  std::byte* running() const { return items_.data() + capacity_ * item_bytes_; }

 private:
  std::byte* item(i64 index) const { return items_.data() + index % capacity_ * item_bytes_; }
  const std::byte* zeros() const { return running() + item_bytes_; }
  /// The fold of the newer items before `end`.
  const std::byte* newer(i64 end) const { return end == first_newer_ + 1 ? item(first_newer_) : running(); }

  /// Calls `function` with each core that is kept, and where it starts in each of an item's first rows.
  template <class Function>
  void for_each_core(i64 rows, Function function) const {
    for (i64 row = 0; row < rows; ++row) {
      for (const WindowLayout::Core& core : layout_.cores) {
        if (with_counts_ || !core.counts) function(core, row * layout_.row_bytes + core.offset);
      }
    }
  }

  void join(std::byte* out, const std::byte* first, const std::byte* next, i64 rows) const {
    for_each_core(rows, [&](const WindowLayout::Core& core, i64 at) {
      core.kernels.join(out + at, first + at, next + at, core.pitch, columns_);
    });
  }

  void exchange(const std::byte* entering, const std::byte* leaving) const {
    for_each_core(rows_, [&](const WindowLayout::Core& core, i64 at) {
      core.kernels.exchange(running() + at, entering + at, leaving + at, columns_);
    });
  }

  const WindowLayout& layout_;
  i64 radius_;
  i64 length_;
  i64 capacity_;
  i64 item_bytes_;
  Buffer items_;
  i64 rows_ = 0;
  i64 columns_ = 0;
  bool with_counts_ = true;
  i64 begin_ = 0;
  i64 first_newer_ = 0;
  i64 end_ = 0;
};

}  // namespace sumac::cpu
