#include "sumac/cpu/sweep.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sumac/cpu/parallel.hpp"
#include "sumac/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

using Kind = Instruction::Kind;

bool is_op(const Instruction& instruction, Op op) { return instruction.kind == Kind::Scalar && instruction.op == op; }

int before_conversion(const Program& program, int value) {
  return is_op(program.code[value], Op::Convert) ? program.code[value].operands[0] : value;
}

/// If `value` is `isfinite(v) ? v : 0`, perhaps widened from f32 along the way: that v. Otherwise -1.
int finite_source(const Program& program, int value) {
  const auto before_widening = [&](int wide) {
    const int narrow = before_conversion(program, wide);
    return program.code[wide].type == DType::F64 && program.code[narrow].type == DType::F32 ? narrow : wide;
  };
  const Instruction& choice = program.code[before_widening(value)];
  if (!is_op(choice, Op::Choose)) return -1;
  const Instruction& test = program.code[choice.operands[0]];
  const Instruction& otherwise = program.code[choice.operands[2]];
  if (!is_op(test, Op::IsFinite) || otherwise.kind != Kind::Constant || otherwise.constant != 0) return -1;
  const int source = before_widening(choice.operands[1]);
  return source == before_widening(test.operands[0]) ? source : -1;
}

/// Makes the cores, and gives the load program less the conversions and tests that their kernels do.
Program feed_cores(const FoldStep& step, Sweep sweep, bool counts_tallies, std::vector<SweepRoutine::Core>& cores) {
  Program load = step.load;
  if (!counts_tallies) load.tallies.clear();
  for (std::size_t i = 0; i < step.folds.size(); ++i) {
    const Fold& fold = step.folds[i];
    const int operand = load.results[i];
    const std::pair<int, bool> choices[] = {
        {finite_source(load, operand), true}, {before_conversion(load, operand), false}, {operand, false}};
    SweepKernel kernel = nullptr;
    for (const auto& [source, finite_only] : choices) {
      if (kernel != nullptr || source < 0) continue;
      kernel = sweep_kernel(sweep, fold, {load.code[source].type, finite_only});
      load.results[i] = source;
    }
    if (kernel == nullptr) throw std::logic_error("a step has a fold that it does not take");
    const DType sample_type = load.code[load.results[i]].type;
    cores.push_back({.kernel = kernel,
                     .sample_bytes = static_cast<i64>(size_of(sample_type)),
                     .value_bytes = static_cast<i64>(size_of(fold.type)),
                     .nothing = nothing_of(fold),
                     .strips = strip_kernels(fold.type),
                     .reverse_samples = strip_kernels(sample_type).reverse,
                     .join = sweep_kernel(Sweep::Down, fold, {fold.type})});
  }
  return load;
}

/// Some pixels of a tile that follow one another in raster order: part of a row, or several whole rows.
struct Strip {
  i64 first;
  i64 row;
  i64 column;
  i64 rows;
  i64 columns;

  i64 count() const { return rows * columns; }
};

/// Calls `function` with each strip of at most `length` pixels, from the last if `reverse`.
template <class Function>
void for_each_strip(const Tile& tile, i64 length, bool reverse, Function function) {
  const i64 rows_each = tile.columns == tile.pitch ? std::max<i64>(length / tile.columns, 1) : 1;
  for (i64 rows_done = 0; rows_done < tile.rows; rows_done += rows_each) {
    const i64 rows = std::min(rows_each, tile.rows - rows_done);
    const i64 row = reverse ? tile.rows - rows_done - rows : rows_done;
    for (i64 done = 0; done < tile.columns; done += length) {
      const i64 columns = std::min(length, tile.columns - done);
      const i64 column = reverse ? tile.columns - done - columns : done;
      function(Strip{tile.first + row * tile.pitch + column, row, column, rows, columns});
    }
  }
}

}  // namespace

SweepRoutine::SweepRoutine(const FoldStep& step, Sweep kind, bool counts_tallies)
    : sweep(kind), load(feed_cores(step, kind, counts_tallies, cores)) {}

FoldValues::FoldValues(const SweepRoutine& routine, i64 count)
    : routine_(&routine),
      pitch_(round_up((count + kBlock) * i64{sizeof(u64)}, 2 * kCacheLine) + kCacheLine),
      memory_(Buffer::allocate(pitch_ * routine.cores.size())) {}

void FoldValues::clear(Interval values) {
  for (std::size_t fold = 0; fold < routine_->cores.size(); ++fold) {
    const SweepRoutine::Core& core = routine_->cores[fold];
    core.strips.fill(at(fold, values.begin), &core.nothing, values.count);
  }
}

void FoldValues::copy(Interval values, const FoldValues& other, i64 first) {
  for (std::size_t fold = 0; fold < routine_->cores.size(); ++fold) {
    std::memcpy(at(fold, values.begin), other.at(fold, first), values.count * routine_->cores[fold].value_bytes);
  }
}

SweepOutput::SweepOutput(const FoldStep& step, const ScanOrder& scan_order) : store(step.store), order(scan_order) {
  const Program& program = step.store;
  if (order.exclusive || order.reverse || !program.tallies.empty() || program.writes.size() != step.folds.size())
    return;
  std::vector<Slot> slots(step.folds.size(), kNoSlot);
  for (const auto& [value, slot] : program.writes) {
    if (program.code[value].kind == Kind::Core) slots[program.code[value].core] = slot;
  }
  if (std::ranges::count(slots, kNoSlot) == 0) plain_slots = std::move(slots);
}

void fold_bundle(const SweepRoutine& routine, Machine& load, const Lines& lines, Interval bundle, i64 band,
                 FoldValues& totals) {
  totals.clear({0, bundle.count});
  for_each_strip(lines.tile(bundle, band), routine.load.strip, false, [&](const Strip& strip) {
    load.run(strip.first, strip.count());
    for (std::size_t fold = 0; fold < routine.cores.size(); ++fold) {
      const SweepRoutine::Core& core = routine.cores[fold];
      for (i64 row = 0; row < strip.rows; ++row) {
        const std::byte* samples = load.result(fold) + row * strip.columns * core.sample_bytes;
        std::byte* running = totals.at(fold, lines.contiguous() ? strip.row + row : strip.column);
        core.kernel({samples, strip.columns, running, running, nullptr, false});
      }
    }
  });
}

Sweeper::Sweeper(const SweepRoutine& routine, const SweepOutput& output, const Shape& shape, const Frame& frame)
    : routine_(routine),
      output_(output),
      frame_(frame),
      load_(routine.load, shape, frame),
      store_(output.store, shape, frame),
      results_(routine, std::min(routine.load.strip, output.store.strip)) {
  if (output.order.reverse) reversed_ = Buffer::allocate((2 * kLongestStrip + 1) * sizeof(u64));
}

void Sweeper::run(const Tile& tile, Running rows, Running columns) {
  const std::size_t folds = routine_.cores.size();
  const bool reverse = output_.order.reverse;
  std::array<const std::byte*, kMostFolds> results{};
  for (std::size_t fold = 0; fold < folds; ++fold) results[fold] = results_.at(fold, 0);

  for_each_strip(tile, std::min(routine_.load.strip, output_.store.strip), reverse, [&](const Strip& strip) {
    load_.run(strip.first, strip.count());
    constexpr i64 kPerLine = kCacheLine / sizeof(u32);
    const bool aligned = strip.first % kPerLine == 0 && strip.columns % kPerLine == 0;
    const bool plain = !output_.plain_slots.empty() && (aligned || !store_.streams());
    for (std::size_t fold = 0; fold < folds; ++fold) {
      const SweepRoutine::Core& core = routine_.cores[fold];
      std::byte* out = results_.at(fold, 0);
      if (plain) out = frame_.slots[output_.plain_slots[fold]].data() + strip.first * core.value_bytes;
      for (i64 i = 0; i < strip.rows; ++i) {
        const i64 row = reverse ? strip.rows - 1 - i : i;
        const i64 done = row * strip.columns;
        fold_row(core, {load_.result(fold) + done * core.sample_bytes, strip.columns, rows.at(fold, strip.row + row),
                        columns.at(fold, strip.column), out + done * core.value_bytes, plain && store_.streams()});
      }
    }
    if (!plain) store_.run(strip.first, strip.count(), results);
  });
}

/// The kernels are inclusive and run forwards; this gets the other orders from them.
void Sweeper::fold_row(const SweepRoutine::Core& core, RowPiece piece) {
  const auto [axis, exclusive, reverse] = output_.order;
  std::byte* const out = piece.out;
  if (routine_.sweep == Sweep::Down) {
    if (exclusive) std::memcpy(std::exchange(piece.out, nullptr), piece.above, piece.count * core.value_bytes);
    core.kernel(piece);
    return;
  }
  if (reverse) {
    core.reverse_samples(reversed_.data(), piece.samples, piece.count);
    piece.samples = reversed_.data();
    piece.out = reversed_.data() + kLongestStrip * sizeof(u64);
  }
  const std::byte* const forward = piece.out;
  if (exclusive) {
    // The last result lands one past the piece, in spare room or where the next row will start.
    std::memcpy(piece.out, piece.carry, core.value_bytes);
    piece.out += core.value_bytes;
  }
  core.kernel(piece);
  if (reverse) core.strips.reverse(out, forward, piece.count);
}

FoldValues running_band_totals(const SweepRoutine& routine, const Lines& lines, bool reverse, const Shape& shape,
                               const Frame& frame) {
  const i64 bands = lines.bands();
  const i64 count = lines.count();
  FoldValues totals(routine, bands * count);
  parallel_each(bands * lines.bundles(), [&](i64 task) {
    const i64 band = task / lines.bundles();
    const Interval bundle = lines.bundle(task % lines.bundles());
    Machine load(routine.load, shape, frame);
    FoldValues own(routine, bundle.count);
    fold_bundle(routine, load, lines, bundle, band, own);
    totals.copy({band * count + bundle.begin, bundle.count}, own, 0);
  });
  for (i64 i = 1; i < bands; ++i) {
    const i64 band = reverse ? bands - 1 - i : i;
    const i64 before = reverse ? band + 1 : band - 1;
    for (std::size_t fold = 0; fold < routine.cores.size(); ++fold) {
      routine.cores[fold].join(
          {totals.at(fold, before * count), count, nullptr, totals.at(fold, band * count), nullptr, false});
    }
  }
  return totals;
}

}  // namespace sumac::cpu
