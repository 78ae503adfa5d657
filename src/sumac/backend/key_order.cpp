#include "sumac/backend/key_order.hpp"

#include <atomic>
#include <mutex>
#include <numeric>

#include "sumac/backend/key_rows.hpp"
#include "sumac/graph/accumulators.hpp"
#include "sumac/io/parallel.hpp"
#include "sumac/io/scratch_file.hpp"

namespace sumac {
namespace {

constexpr i64 kCodesInTask = 1 << 16;
/// So many pixels go to the scratch file, and come back, at a time.
constexpr i64 kPixelsAtOnce = 1 << 16;

/// The samples were counted in an earlier pass, which may have read the file.
void require_counted(bool holds) {
  if (!holds) throw Error("an input changed while it was read. Wait until it is complete");
}

template <class Code>
class TypedOrder final : public KeyOrder {
 public:
  TypedOrder(const OrderStep& step, const Frame& frame, Backend& backend) : step_(step), backend_(backend) {
    const Buffer counts = backend.download(frame.slots[step.counts].memory);
    const i64 rows = frame.slots[step.counts].list_rows();
    require_room_for_columns(frame, rows, 1 + step.ranks.size());
    starts_.resize(rows + 1);
    std::partial_sum(counts.as<i64>(), counts.as<i64>() + rows, starts_.begin() + 1);
    most_codes_ = static_cast<i64>(frame.spare_bytes / 3 / sizeof(Code));
    if (starts_.back() <= most_codes_) {
      hold({0, rows});
      return;
    }
    scratch_.emplace();
    for (i64 row = 0; row < rows; ++row) {
      if (row == 0 || starts_[row + 1] - starts_[group_rows_.back()] > most_codes_) group_rows_.push_back(row);
    }
    for (const i64 row : group_rows_) group_ends_.push_back(starts_[row]);
    group_rows_.push_back(rows);
  }

  void add(std::span<const u32> rows, const std::byte* codes) override {
    const auto* typed = reinterpret_cast<const Code*>(codes);
    if (scratch_) return spill(rows, typed);
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
      while (end < rows.size() && rows[end] == rows[first]) ++end;
      if (rows[first] == measure::kNoRow) continue;
      const i64 at =
          std::atomic_ref(ends_[rows[first]]).fetch_add(static_cast<i64>(end - first), std::memory_order_relaxed);
      require_counted(at + static_cast<i64>(end - first) <= starts_[rows[first] + 1]);
      std::copy(typed + first, typed + end, codes_.as<Code>() + at);
    }
  }

  void finish(Frame& frame) override {
    const i64 rows = std::ssize(starts_) - 1;
    for (const Slot slot : step_.ranks) {
      ranks_.push_back(backend_.download(frame.slots[slot].memory));
      found_.push_back(Buffer::allocate(rows * sizeof(u64)));
    }
    if (scratch_) {
      write_waiting();
      for (std::size_t group = 0; group + 1 < group_rows_.size(); ++group)
        select_spilled(Band::between(group_rows_[group], group_rows_[group + 1]));
    } else {
      select_held({0, rows});
    }
    for (std::size_t i = 0; i < found_.size(); ++i) frame.fill(step_.codes[i], backend_.upload(found_[i]));
  }

 private:
  struct Pixel {
    Code row;
    Code code;
  };

  i64 count_in(Band rows) const { return starts_[rows.end()] - starts_[rows.first]; }

  /// Makes room for these rows' codes.
  void hold(Band rows) {
    if (codes_.size() == 0) codes_ = Buffer::allocate(std::min(starts_.back(), most_codes_) * sizeof(Code));
    ends_.resize(starts_.size());
    for (i64 row = rows.first; row < rows.end(); ++row) ends_[row] = starts_[row] - starts_[rows.first];
  }

  void select_held(Band rows) {
    const i64 rows_in_task = divide_up(kCodesInTask, 1 + count_in(rows) / rows.count);
    io::for_each_band(rows.count, rows_in_task, [&](Band part) {
      for (i64 row = rows.first + part.first; row < rows.first + part.end(); ++row)
        select_in(row, {codes_.as<Code>() + starts_[row] - starts_[rows.first],
                        static_cast<std::size_t>(count_in({row, 1}))});
    });
  }

  void select_in(i64 row, std::span<Code> codes) {
    // The codes before the last one selected are no greater than it, and those after it no less.
    auto last = codes.end();
    for (std::size_t i = 0; i < ranks_.size(); ++i) {
      const auto nth = codes.begin() + ranks_[i].as<i64>()[row];
      if (last == codes.end() || nth < last) {
        std::nth_element(codes.begin(), nth, last);
      } else if (nth == last + 1) {
        std::iter_swap(nth, std::min_element(nth, codes.end()));
      } else if (nth > last) {
        std::nth_element(last + 1, nth, codes.end());
      }
      last = nth;
      found_[i].as<u64>()[row] = codes.empty() ? 0 : *nth;
    }
  }

  void spill(std::span<const u32> rows, const Code* codes) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] != measure::kNoRow) waiting_.push_back({rows[i], codes[i]});
      if (std::ssize(waiting_) == kPixelsAtOnce) write_waiting();
    }
  }

  /// Each group has its own part of the file.
  void write_waiting() {
    if (group_ends_.size() > 1) std::ranges::sort(waiting_, {}, &Pixel::row);
    for (auto first = waiting_.begin(); first != waiting_.end();) {
      const auto next = std::ranges::upper_bound(group_rows_, static_cast<i64>(first->row));
      const auto end =
          std::partition_point(first, waiting_.end(), [&](const Pixel& one) { return std::cmp_less(one.row, *next); });
      i64& written = group_ends_[next - group_rows_.begin() - 1];
      scratch_->write_at(written * sizeof(Pixel), &*first, (end - first) * sizeof(Pixel));
      written += end - std::exchange(first, end);
    }
    waiting_.clear();
  }

  template <class Visit>
  void for_each_spilled(Band rows, Visit visit) {
    for (i64 at = starts_[rows.first]; at < starts_[rows.end()]; at += kPixelsAtOnce) {
      waiting_.resize(std::min(kPixelsAtOnce, starts_[rows.end()] - at));
      scratch_->read_at(at * sizeof(Pixel), waiting_.data(), waiting_.size() * sizeof(Pixel));
      std::ranges::for_each(waiting_, visit);
    }
  }

  void select_spilled(Band rows) {
    if (count_in(rows) > most_codes_) {
      for (std::size_t i = 0; i < ranks_.size(); ++i)
        found_[i].as<u64>()[rows.first] = select_by_digits(rows, ranks_[i].as<i64>()[rows.first]);
      return;
    }
    hold(rows);
    for_each_spilled(rows, [&](const Pixel& pixel) {
      require_counted(starts_[rows.first] + ends_[pixel.row] < starts_[pixel.row + 1]);
      codes_.as<Code>()[ends_[pixel.row]++] = pixel.code;
    });
    select_held(rows);
  }

  /// For one row that does not fit by itself.
  Code select_by_digits(Band row, i64 rank) {
    constexpr int kDigitBits = 16;
    Code found = 0;
    for (int shift = 8 * sizeof(Code) - kDigitBits; shift >= 0; shift -= kDigitBits) {
      std::vector<i64> counts(1U << kDigitBits);
      found <<= kDigitBits;
      for_each_spilled(row, [&](const Pixel& pixel) {
        if (const Code digit = (pixel.code >> shift) - found; digit < counts.size()) ++counts[digit];
      });
      for (auto count = counts.begin(); rank >= *count; ++found) rank -= *count++;
    }
    return found;
  }

  const OrderStep& step_;
  Backend& backend_;
  /// How many codes come before each row's, and then how many there are.
  std::vector<i64> starts_;
  i64 most_codes_;
  /// The codes of the rows that are held, and where each row's next one goes.
  Buffer codes_;
  std::vector<i64> ends_;
  std::vector<Buffer> ranks_;
  std::vector<Buffer> found_;

  std::optional<io::ScratchFile> scratch_;
  /// Each group's first row, and then the end of the last; and where its next pixel goes in the file.
  std::vector<i64> group_rows_;
  std::vector<i64> group_ends_;
  std::mutex mutex_;
  std::vector<Pixel> waiting_;
};

}  // namespace

std::shared_ptr<KeyOrder> KeyOrder::start(const OrderStep& step, const Frame& frame, Backend& backend) {
  if (step.code_type() == DType::U32) return std::make_shared<TypedOrder<u32>>(step, frame, backend);
  return std::make_shared<TypedOrder<u64>>(step, frame, backend);
}

}  // namespace sumac
