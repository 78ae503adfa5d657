// Labelling: the band becomes planes of bits, runs that touch are joined, and each set's first run gives it its number.
#include <numeric>

#include "sumac/backend/cpu/kernels/bits.hpp"
#include "sumac/backend/cpu/kernels/runs.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/backend/seams.hpp"

namespace sumac::cpu {
namespace {

/// Rows are numbered within the band, and each starts a new word.
class BandLabels {
 public:
  BandLabels(const LabelStep& step, const Frame& frame, Band layers)
      : step_(step),
        frame_(frame),
        pixels_(step.shape.pixels_in(layers)),
        width_(step.shape.width),
        rows_(pixels_.count / width_),
        words_(divide_up(width_, kWordBits)),
        rows_in_task_(divide_up(kTaskPixels, width_)),
        value_bytes_(step.values == kNoSlot ? 0 : static_cast<i64>(size_of(step.how.values))),
        kernels_(run_kernels(size_of(step.how.type))),
        inside_(Buffer::allocate(rows_ * words_ * sizeof(u64))),
        starts_(Buffer::allocate(inside_.size())),
        first_runs_(rows_ + 1) {}

  /// Gives the number of labels.
  u32 write(const Routine& tests, u64 before) {
    find_runs(tests);
    const u32 runs = first_runs_.back();
    parents_ = Buffer::allocate(runs * sizeof(u32));
    parallel_ranges(runs, kTaskPixels, [&](i64 begin, i64 end) {
      std::iota(parents_.as<u32>() + begin, parents_.as<u32>() + end, static_cast<u32>(begin));
    });
    parallel_ranges(rows_, rows_in_task_, [&](i64 begin, i64 end) {
      for (i64 row = begin; row < end; ++row) join_to_earlier_rows(row);
    });
    const Buffer numbers = Buffer::allocate(parents_.size());
    const u32 count = number_runs(numbers.as<u32>());
    paint(numbers.as<u32>(), before);
    return count;
  }

 private:
  RunRow row_at(i64 row) const {
    const std::byte* values =
        value_bytes_ == 0 ? nullptr : frame_.slots[step_.values].origin + (pixels_.first + row * width_) * value_bytes_;
    return {inside_.as<u64>() + row * words_, starts_.as<u64>() + row * words_, first_runs_[row], values};
  }

  void find_runs(const Routine& tests) {
    const BitKernels bits = bit_kernels();
    parallel_ranges(rows_, rows_in_task_, [&](i64 begin, i64 end) {
      Machine machine(tests, step_.shape, frame_);
      for (i64 row = begin; row < end; ++row) {
        u64* const inside = inside_.as<u64>() + row * words_;
        u64* const starts = starts_.as<u64>() + row * words_;
        for (i64 x = 0; x < width_; x += tests.strip) {
          const i64 count = std::min(tests.strip, width_ - x);
          machine.run(pixels_.first + row * width_ + x, count);
          bits.pack(inside + x / kWordBits, machine.result(0), count);
          if (value_bytes_ > 0) bits.pack(starts + x / kWordBits, machine.result(1), count);
        }
        first_runs_[row + 1] = kernels_.find(inside, starts, words_, value_bytes_ > 0);
      }
    });
    std::partial_sum(first_runs_.begin(), first_runs_.end(), first_runs_.begin());
  }

  void join_to_earlier_rows(i64 row) const {
    const Neighbourhood& near = step_.how.neighbourhood;
    const i64 height = step_.shape.is_volume() ? step_.shape.height : rows_;
    if (first_runs_[row] == first_runs_[row + 1]) return;
    for_each_earlier_row(near.most_steps(), near.reach_z() > 0 && row >= height, [&](int dy, int dz, bool diagonal) {
      const i64 y = row % height + dy;
      if (y >= 0 && y < height)
        kernels_.join(row_at(row), row_at(row + dz * height + dy), words_, diagonal, value_bytes_, parents_.as<u32>());
    });
  }

  u32 number_runs(u32* numbers) const {
    const i64 runs = first_runs_.back();
    u32* const parents = parents_.as<u32>();
    std::vector<u32> roots_before(divide_up(runs, kTaskPixels) + 1);
    const auto for_each_chunk = [&](const auto& work) {
      parallel_each(std::ssize(roots_before) - 1, [&](i64 chunk) {
        work(chunk, static_cast<u32>(chunk * kTaskPixels), static_cast<u32>(std::min(runs, (chunk + 1) * kTaskPixels)));
      });
    };
    for_each_chunk([&](i64 chunk, u32 begin, u32 end) {
      u32 roots = 0;
      for (u32 run = begin; run < end; ++run) numbers[run] = roots += parents[run] == run ? 1 : 0;
      roots_before[chunk + 1] = roots;
    });
    std::partial_sum(roots_before.begin(), roots_before.end(), roots_before.begin());
    // A root's entry stays its number within its chunk until no other chunk needs it.
    const RunSets<SharedParents> sets{{parents}};
    for_each_chunk([&](i64, u32 begin, u32 end) {
      for (u32 run = begin; run < end; ++run) {
        if (const u32 root = sets.root_of(run); root != run)
          numbers[run] = roots_before[root / kTaskPixels] + numbers[root];
      }
    });
    for_each_chunk([&](i64 chunk, u32 begin, u32 end) {
      for (u32 run = begin; run < end; ++run) numbers[run] += parents[run] == run ? roots_before[chunk] : 0;
    });
    return roots_before.back();
  }

  void paint(const u32* numbers, u64 before) const {
    const auto bytes = static_cast<i64>(size_of(step_.how.type));
    const bool streams = pixels_.count * bytes >= kStreamingBytes;
    std::byte* const out = frame_.slots[step_.band_labels].origin + pixels_.first * bytes;
    parallel_ranges(rows_, rows_in_task_, [&](i64 begin, i64 end) {
      for (i64 row = begin; row < end; ++row)
        kernels_.paint(out + row * width_ * bytes, row_at(row), width_, numbers, before, streams);
      if (streams) finish_streaming();
    });
  }

  const LabelStep& step_;
  const Frame& frame_;
  Band pixels_;
  i64 width_;
  i64 rows_;
  i64 words_;
  i64 rows_in_task_;
  i64 value_bytes_;
  RunKernels kernels_;
  Buffer inside_;
  Buffer starts_;
  std::vector<u32> first_runs_;
  Buffer parents_;
};

template <class Label>
void renumber(const RenumberStep& step, const Frame& frame) {
  const auto* const from = reinterpret_cast<const Label*>(frame.slots[step.band_labels].origin);
  auto* const to = reinterpret_cast<Label*>(frame.slots[step.labels].origin);
  const View& merged = frame.slots[step.merged];
  if (from == to && merged.list_rows() == 0) return;
  const Band pixels = step.shape.pixels_in(frame.band);
  parallel_ranges(pixels.count, 4 * kTaskPixels, [&](i64 begin, i64 end) {
    // The same few objects come by in row after row, so the branch is seldom taken.
    std::array<std::pair<Label, Label>, 2048> recent{};
    Label* out = to + pixels.first + begin;
#pragma GCC unroll 4
    for (const Label piece : std::span(from + pixels.first + begin, end - begin)) {
      std::pair<Label, Label>& known = recent[piece % recent.size()];
      if (known.first != piece) [[unlikely]]
        known = {piece, renumbered(piece, merged.memory.as<u64>(), frame.slots[step.numbers].memory.as<u64>(),
                                   merged.list_rows())};
      *out++ = known.second;
    }
  });
}

}  // namespace

Task task_for(const LabelStep& step, Backend& backend) {
  const auto label_band = [&step, &backend, tests = Routine(step.tests)](const Frame& frame, Band layers, u64 before) {
    return backend.sequence(BandLabels(step, frame, layers).write(tests, before), 1);
  };
  // Two words for each run, of which there may be one for every pixel, or for every other.
  return label_in_bands(step, backend, label_band, step.values == kNoSlot ? 5 : 9);
}

Task task_for(const RenumberStep& step) {
  return {[&step](Frame& frame) { step.type == DType::U32 ? renumber<u32>(step, frame) : renumber<u64>(step, frame); }};
}

}  // namespace sumac::cpu
