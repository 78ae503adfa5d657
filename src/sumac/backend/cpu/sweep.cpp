#include "sumac/backend/cpu/sweep.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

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

/// How far ahead to fetch. The processor's own prefetcher loses the trail at the end of each row of a narrow tile.
i64 pixels_ahead(const Tile& tile) {
  return tile.columns == tile.pitch || tile.rows == 1 ? kPrefetchPixels : tile.pitch;
}

}  // namespace

SweepRoutine::SweepRoutine(const FoldStep& step, Sweep kind, FedLoad::Tallies tallies,
                           const PointChannels& point_channels)
    : sweep(kind), load(step, tallies, point_channels) {
  if (load.point_channels > 0) points = point_kernel(sweep, load.point_channels, load.sources.front().feed.type);
  for (const Fold& fold : step.folds) {
    const Feed feed = load.sources[cores.size()].feed;
    cores.push_back({.kernel = sweep_kernel(sweep, fold, feed),
                     .columns = column_kernel(fold, feed),
                     .value_bytes = static_cast<i64>(size_of(fold.type)),
                     .nothing = nothing_of(fold),
                     .strips = strip_kernels(fold.type),
                     .reverse_samples = strip_kernels(feed.type).reverse,
                     .join = sweep_kernel(Sweep::Down, fold, {.type = fold.type})});
    if (cores.back().kernel == nullptr && points == nullptr)
      throw std::logic_error("a step has a fold that it does not take");
  }
}

FoldValues::FoldValues(const SweepRoutine& routine, i64 count)
    : routine_(&routine),
      pitch_(round_up((count + kBlock) * i64{sizeof(u64)}, 2 * kCacheLine) + kCacheLine),
      memory_(Buffer::allocate(pitch_ * routine.cores.size())) {}

void FoldValues::clear(Band values) {
  for (std::size_t fold = 0; fold < routine_->cores.size(); ++fold) {
    const SweepRoutine::Core& core = routine_->cores[fold];
    core.strips.fill(at(fold, values.first), &core.nothing, values.count);
  }
}

void FoldValues::copy(Band values, const FoldValues& other, i64 first) {
  for (std::size_t fold = 0; fold < routine_->cores.size(); ++fold) {
    std::memcpy(at(fold, values.first), other.at(fold, first), values.count * routine_->cores[fold].value_bytes);
  }
}

SweepOutput::SweepOutput(const FoldStep& step, const ScanOrder& scan_order) : store(step.store), order(scan_order) {
  const Program& program = step.store;
  if (order.exclusive || order.reverse || !program.tallies.empty() || program.writes.size() != step.folds.size())
    return;
  std::vector<Slot> slots(step.folds.size(), kNoSlot);
  for (const auto& [value, slot, strided] : program.writes) {
    if (program.code[value].kind == Instruction::Kind::Core && !strided) slots[program.code[value].core] = slot;
  }
  if (std::ranges::count(slots, kNoSlot) == 0) plain_slots = std::move(slots);
}

void fold_bundle(const SweepRoutine& routine, Machine& load, const Lines& lines, Band bundle, i64 chunk,
                 FoldValues& totals) {
  const Tile tile = lines.tile(bundle, chunk);
  const std::size_t folds = routine.cores.size();
  const auto& sources = routine.load.sources;
  std::array<Piece, kMostFolds> pieces;
  const auto in_place = [](const FedLoad::Source& source) {
    return source.plane != kNoSlot && source.feed.kind != Feed::Kind::Product;
  };
  if (!lines.contiguous() && routine.load.routine.tallies.empty() && std::ranges::all_of(sources, in_place)) {
    for (std::size_t fold = 0; fold < folds; ++fold) {
      pieces[fold] = {
          .samples = {load.frame().slots[sources[fold].plane].origin + tile.first * sources[fold].sample_bytes},
          .rows = tile.rows,
          .columns = tile.columns,
          .above = totals.at(fold, 0)};
      if (routine.points == nullptr) routine.cores[fold].columns(pieces[fold], tile.pitch);
    }
    if (routine.points != nullptr) routine.points({pieces.data(), folds}, tile.pitch);
    return;
  }
  load.look_ahead(pixels_ahead(tile));
  for_each_strip(tile, routine.load.routine.strip, false, [&](const Strip& strip) {
    load.run(strip.first, strip.count());
    for (std::size_t fold = 0; fold < folds; ++fold) {
      pieces[fold] = {.samples = sources[fold].in(load),
                      .rows = strip.rows,
                      .columns = strip.columns,
                      .carries = totals.at(fold, lines.contiguous() ? strip.row : 0),
                      .above = totals.at(fold, lines.contiguous() ? 0 : strip.column),
                      .ahead = sources[fold].bytes_ahead(pixels_ahead(tile))};
      if (routine.points == nullptr) routine.cores[fold].kernel(pieces[fold]);
    }
    if (routine.points != nullptr) routine.points({pieces.data(), folds}, strip.columns);
  });
}

Sweeper::Sweeper(const SweepRoutine& routine, const SweepOutput& output, const Shape& shape, const Frame& frame)
    : routine_(routine),
      output_(output),
      frame_(frame),
      strip_(std::min(routine.load.routine.strip, output.store.strip)),
      load_(routine.load.routine, shape, frame),
      store_(output.store, shape, frame),
      results_(routine, strip_) {
  if (output.order.reverse) reversed_ = Buffer::allocate((3 * strip_ + 1) * sizeof(u64));
}

void Sweeper::run(const Tile& tile, Running rows, Running columns, std::optional<i64> fetch_ahead, Running slices) {
  const std::size_t folds = routine_.cores.size();
  const bool reverse = output_.order.reverse;
  std::array<u64, kMostFolds> tallies{};
  std::array<Piece, kMostFolds> pieces;
  std::array<const std::byte*, kMostFolds> results{};
  for (std::size_t fold = 0; fold < folds; ++fold) results[fold] = results_.at(fold, 0);

  const i64 per_line = kCacheLine / std::ranges::min(routine_.cores, {}, &SweepRoutine::Core::value_bytes).value_bytes;
  const auto starts_a_line = [&](Slot slot) {
    return reinterpret_cast<std::uintptr_t>(frame_.slots[slot].origin) % kCacheLine == 0;
  };
  const bool aligned = (tile.first | tile.columns | tile.pitch) % per_line == 0 &&
                       std::ranges::all_of(output_.plain_slots, starts_a_line);
  const bool plain = !output_.plain_slots.empty() && (aligned || !store_.streams());
  const i64 ahead = fetch_ahead.value_or(reverse ? 0 : pixels_ahead(tile));
  load_.look_ahead(ahead);
  for_each_strip(tile, strip_, reverse, [&](const Strip& strip) {
    load_.run(strip.first, strip.count());
    for (std::size_t fold = 0; fold < folds; ++fold) {
      const SweepRoutine::Core& core = routine_.cores[fold];
      const FedLoad::Source& source = routine_.load.sources[fold];
      const Piece& piece =
          pieces[fold] = {.samples = source.in(load_),
                          .rows = strip.rows,
                          .columns = strip.columns,
                          .carries = rows.at(fold, strip.row),
                          .above = columns.at(fold, strip.column),
                          .out = plain ? frame_.slots[output_.plain_slots[fold]].origin + strip.first * core.value_bytes
                                       : results_.at(fold, 0),
                          .stream = plain && store_.streams(),
                          .ahead = source.bytes_ahead(ahead)};
      if (output_.order.exclusive || reverse) {
        fold_in_order(fold, piece);
      } else if (slices.values != nullptr) {
        tallies[fold] += fold_through(fold, piece, slices.at(fold, strip.first - tile.first));
      } else if (routine_.points == nullptr) {
        tallies[fold] += core.kernel(piece);
      }
    }
    if (routine_.points != nullptr) tallies[0] += routine_.points({pieces.data(), folds}, strip.columns);
    if (!plain) store_.run(strip.first, strip.count(), results);
  });
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const int counter = routine_.load.sources[fold].counter;
    if (counter >= 0 && tallies[fold] > 0) std::atomic_ref(frame_.tallies.as<u64>()[counter]) += tallies[fold];
  }
}

u64 Sweeper::fold_through(std::size_t fold, Piece piece, std::byte* slices) {
  const SweepRoutine::Core& core = routine_.cores[fold];
  const Piece onward{.samples = {results_.at(fold, 0)},
                     .columns = piece.rows * piece.columns,
                     .above = slices,
                     .out = std::exchange(piece.out, results_.at(fold, 0)),
                     .stream = std::exchange(piece.stream, false)};
  const u64 tally = core.kernel(piece);
  core.join(onward);
  return tally;
}

/// The kernels are inclusive and run forwards; this gets the other orders from them, a row at a time.
void Sweeper::fold_in_order(std::size_t fold, const Piece& piece) {
  const SweepRoutine::Core& core = routine_.cores[fold];
  for (i64 i = 0; i < piece.rows; ++i) {
    const i64 index = output_.order.reverse ? piece.rows - 1 - i : i;
    Piece row = piece;
    row.rows = 1;
    row.samples = routine_.load.sources[fold].in(load_, index * piece.columns);
    row.out += index * piece.columns * core.value_bytes;
    if (routine_.sweep == Sweep::Along) {
      row.carries += index * core.value_bytes;
      scan_row(core, row);
      continue;
    }
    if (output_.order.exclusive)
      std::memcpy(std::exchange(row.out, nullptr), row.above, row.columns * core.value_bytes);
    core.kernel(row);
  }
}

void Sweeper::scan_row(const SweepRoutine::Core& core, Piece row) {
  std::byte* const out = row.out;
  if (output_.order.reverse) {
    row.out = reversed_.data();
    std::byte* room = row.out + sizeof(u64);
    for (const std::byte** samples : {&row.samples.values, &row.samples.factors}) {
      if (*samples == nullptr) continue;
      room += strip_ * sizeof(u64);
      core.reverse_samples(room, *samples, row.columns);
      *samples = room;
    }
  }
  if (output_.order.exclusive) {
    // The last result lands one past the row, in spare room or where the next row will start.
    std::memcpy(row.out, row.carries, core.value_bytes);
    row.out += core.value_bytes;
  }
  core.kernel(row);
  if (output_.order.reverse) core.strips.reverse(out, reversed_.data(), row.columns);
}

FoldValues* carried_folds(const SweepRoutine& routine, const Lines& lines, const Frame& frame) {
  if (lines.begins() && lines.ends()) return nullptr;
  return &frame.carried([&] {
    FoldValues nothing(routine, lines.numbers().count);
    nothing.clear(lines.numbers());
    return nothing;
  });
}

FoldValues folds_before_chunks(const SweepRoutine& routine, const Lines& lines, const Shape& shape,
                               const Frame& frame) {
  const i64 chunks = lines.chunks();
  const auto [first_line, count] = lines.numbers();
  FoldValues totals(routine, (chunks + 1) * count);
  FoldValues* const carried = carried_folds(routine, lines, frame);
  carried == nullptr ? totals.clear({0, count}) : totals.copy({0, count}, *carried, 0);
  parallel_each(chunks * lines.bundles(), [&, first = first_line, each = count](i64 task) {
    const i64 chunk = task / lines.bundles();
    const Band bundle = lines.bundle(task % lines.bundles());
    Machine load(routine.load.routine, shape, frame);
    FoldValues own(routine, bundle.count);
    own.clear({0, bundle.count});
    fold_bundle(routine, load, lines, bundle, chunk, own);
    totals.copy({(chunk + 1) * each + bundle.first - first, bundle.count}, own, 0);
  });
  for (i64 chunk = 0; chunk < chunks; ++chunk) {
    for (std::size_t fold = 0; fold < routine.cores.size(); ++fold) {
      routine.cores[fold].join({.samples = {totals.at(fold, chunk * count)},
                                .columns = count,
                                .above = totals.at(fold, (chunk + 1) * count)});
    }
  }
  if (carried != nullptr) carried->copy({0, count}, totals, chunks * count);
  return totals;
}

Task task_along(const Lines& lines, const FoldStep& step, std::function<void(Frame&)> run) {
  // Only lines that cross layers are carried, and they are no more than the pixels of one.
  const i64 values = std::min(lines.numbers().count, step.shape.layer_pixels()) * std::ssize(step.folds);
  return {.run = std::move(run),
          .grain = lines.layer_grain(),
          .liked_layers = lines.layer_grain() * thread_count(),
          .carried_bytes = static_cast<f64>(values * sizeof(u64))};
}

}  // namespace sumac::cpu
