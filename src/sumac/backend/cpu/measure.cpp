// Measures by key. A task adds runs of equal rows to words of its own, and those to the table now and then.
#include <mutex>

#include "sumac/backend/cpu/kernels/measures.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/backend/key_rows.hpp"
#include "sumac/graph/accumulators.hpp"

namespace sumac::cpu {
namespace {

struct Table {
  i64 rows = 0;
  Buffer columns;
  /// One for each part of the step, so that tasks can add to different ones at once.
  std::vector<std::mutex> locks;
};

class Measurer {
 public:
  Measurer(const MeasureStep& step, const Routine& load, const Frame& frame, Table& table)
      : step_(step),
        frame_(frame),
        table_(table),
        machine_(load, step.shape, frame),
        words_(std::ssize(step.words)),
        held_(Buffer::allocate(kHeldKeys * words_ * sizeof(u64))),
        places_(kHeldKeys) {
    for (const MeasureStep::Part& part : step.parts) kernels_.push_back(measure_kernel(part.measure));
  }

  void add(Band pixels) {
    const Shape& shape = step_.shape;
    for (i64 first = pixels.first; first < pixels.end();) {
      const i64 count = std::min(machine_.strip(), pixels.end() - first);
      machine_.run(first, count);
      for (i64 done = 0; done < count;) {
        const i64 row = (first + done) / shape.width;
        const Triple start{first + done - row * shape.width, row % shape.height, row / shape.height};
        const i64 part = std::min({count - done, shape.width - start[0], i64{measure::kLongestLine}});
        add_line(start, done, part);
        done += part;
      }
      first += count;
    }
    flush();
  }

 private:
  /// `count` pixels of one row of the image, which are `skipped` pixels into the strip.
  void add_line(const Triple& start, i64 skipped, i64 count) {
    const auto* rows = reinterpret_cast<const u32*>(machine_.result(0)) + skipped;
    const std::span runs(runs_.data(), list_key_runs(runs_.data(), rows, count));
    if (runs.empty()) return;
    if (std::ssize(rows_) + std::ssize(runs) > kHeldKeys) flush();
    for (KeyRun& run : runs) run.words = words_of(run.row);
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      const MeasureStep::Part& part = step_.parts[index];
      MeasuredStrip strip{runs, start, part.word, {}, {}, {}};
      for (int i = 0; i < part.measure.operands(); ++i)
        strip.operands[i] = machine_.result(part.operand + i) + skipped * size_of(part.measure.type);
      for (std::size_t i = 0; i < part.centres.size(); ++i) {
        strip.pivots[i] = frame_.slots[part.centres[i].pivots].memory.as<f64>();
        strip.scales[i] = frame_.slots[part.centres[i].scales].memory.as<f64>();
      }
      kernels_[index](strip);
    }
  }

  /// A key that has lost its place to another simply gets a second one.
  u64* words_of(u32 row) {
    u32& place = places_[row % kHeldKeys];
    if (place >= rows_.size() || rows_[place] != row) {
      place = rows_.size();
      rows_.push_back(row);
      std::fill_n(held_.as<u64>() + place * words_, words_, 0);
    }
    return held_.as<u64>() + place * words_;
  }

  void flush() {
    const i64 pitch = column_pitch(table_.rows);
    for (std::size_t index = 0; index < step_.parts.size(); ++index) {
      const MeasureStep::Part& part = step_.parts[index];
      const std::scoped_lock lock(table_.locks[index]);
      for (int word = 0; word < (part.measure.is_wide() ? 1 : part.measure.words()); ++word) {
        u64* const column = table_.columns.as<u64>() + (part.word + word) * pitch;
        const u64* own = held_.as<u64>() + part.word + word;
        const bool raises = part.measure.raises(word);
        for (const u32 row : rows_) {
          column[row] = raises ? std::max(column[row], *own) : column[row] + *own;
          if (part.measure.is_wide()) column[pitch + row] += own[1] + (column[row] < *own ? 1 : 0);
          own += words_;
        }
      }
    }
    rows_.clear();
  }

  const MeasureStep& step_;
  const Frame& frame_;
  Table& table_;
  Machine machine_;
  std::vector<MeasureKernel> kernels_;
  i64 words_;
  /// The words of the keys in `rows_`, one key after another, and where to look first for a key.
  Buffer held_;
  std::vector<u32> rows_;
  std::vector<u32> places_;
  std::array<KeyRun, measure::kLongestLine + 1> runs_;
};

}  // namespace

Task task_for(const MeasureStep& step, Backend& backend) {
  const auto run = [&step, &backend, load = Routine(step.load)](Frame& frame) {
    Table& table = *frame.carried([&] {
      const i64 rows = frame.slots[step.rows].list_rows();
      require_room_for_columns(frame, rows, step.words.size());
      return std::make_shared<Table>(rows, backend.zeros(step.words.size() * column_pitch(rows) * sizeof(u64)),
                                     std::vector<std::mutex>(step.parts.size()));
    });
    const Band pixels = step.shape.pixels_in(frame.band);
    parallel_ranges(pixels.count, 2 * kTaskPixels, [&](i64 begin, i64 end) {
      Measurer(step, load, frame, table).add(Band::between(pixels.first + begin, pixels.first + end));
    });
    if (frame.band.end() == step.shape.layers()) fill_columns(frame, step, table.columns, table.rows);
  };
  return {.run = run, .fixed_bytes = static_cast<f64>(kHeldKeys * step.words.size() * sizeof(u64) * thread_count())};
}

}  // namespace sumac::cpu
