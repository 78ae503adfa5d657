// What tables, scans and reductions share: running folds, swept over tiles.
#pragma once

#include <vector>

#include "sumac/backend/cpu/fed_load.hpp"
#include "sumac/backend/cpu/kernels/points.hpp"
#include "sumac/backend/cpu/kernels/sweeps.hpp"
#include "sumac/backend/cpu/lines.hpp"
#include "sumac/backend/cpu/machine.hpp"

namespace sumac::cpu {

/// A step's load program and folds, made ready for one kind of sweep.
struct SweepRoutine {
  struct Core {
    SweepKernel kernel;
    ColumnKernel columns;
    i64 value_bytes;
    u64 nothing;
    StripKernels strips;
    decltype(StripKernels::reverse) reverse_samples;
    /// Folds one array of values into another.
    SweepKernel join;
  };

  SweepRoutine(const FoldStep& step, Sweep kind, FedLoad::Tallies tallies, const PointChannels& point_channels = {});

  Sweep sweep;
  FedLoad load;
  std::vector<Core> cores;
  /// If set, it stands for the kernels of all the cores.
  PointKernel points = nullptr;
};

/// An array of values for each fold of a step.
class FoldValues {
 public:
  FoldValues(const SweepRoutine& routine, i64 count);

  /// Readable in whole blocks.
  std::byte* at(std::size_t fold, i64 index) const {
    return memory_.data() + static_cast<i64>(fold) * pitch_ + index * routine_->cores[fold].value_bytes;
  }
  /// Sets values to the fold of no samples.
  void clear(Band values);
  /// Sets values to those of `other` from `first` on.
  void copy(Band values, const FoldValues& other, i64 first);

 private:
  const SweepRoutine* routine_;
  i64 pitch_;
  Buffer memory_;
};

/// The running folds for a tile's rows, or for its columns: those in `values` from `first` on.
struct Running {
  FoldValues* values = nullptr;
  i64 first = 0;

  std::byte* at(std::size_t fold, i64 index) const {
    return values == nullptr ? nullptr : values->at(fold, first + index);
  }
};

/// A step's store program, and the order in which results come to it.
struct SweepOutput {
  explicit SweepOutput(const FoldStep& step, const ScanOrder& order = {});

  Routine store;
  ScanOrder order;
  /// If the store only writes each fold's result as it is: the slots, which the sweep can fill by itself.
  std::vector<Slot> plain_slots;
};

/// Takes one chunk of a bundle's lines into the first values of `totals`. `routine` is a total_sweep().
void fold_bundle(const SweepRoutine& routine, Machine& load, const Lines& lines, Band bundle, i64 chunk,
                 FoldValues& totals);

/// The fold of each line so far, which goes from band to band. It is null if the band holds whole lines.
FoldValues* carried_folds(const SweepRoutine& routine, const Lines& lines, const Frame& frame);

/// Loads, folds and stores tiles. It belongs to one task.
class Sweeper {
 public:
  Sweeper(const SweepRoutine& routine, const SweepOutput& output, const Shape& shape, const Frame& frame);

  /// `fetch_ahead` is how many pixels beyond each one lies one to fetch meanwhile; by default, one that is needed soon.
  /// With `slices`, a tile of whole rows then goes on into one running fold for each of its pixels.
  void run(const Tile& tile, Running rows, Running columns, std::optional<i64> fetch_ahead = {}, Running slices = {});

 private:
  u64 fold_through(std::size_t fold, Piece piece, std::byte* slices);
  void fold_in_order(std::size_t fold, const Piece& piece);
  void scan_row(const SweepRoutine::Core& core, Piece row);

  const SweepRoutine& routine_;
  const SweepOutput& output_;
  const Frame& frame_;
  i64 strip_;
  Machine load_;
  Machine store_;
  FoldValues results_;
  Buffer reversed_;
};

/// The fold of every line before each chunk of the band, and after the last; value `chunk * lines + line`, counted
/// within the band. It moves the carried folds on. `routine` is a total_sweep().
FoldValues folds_before_chunks(const SweepRoutine& routine, const Lines& lines, const Shape& shape, const Frame& frame);

/// A scan or reduction along these lines, of the whole image.
Task task_along(const Lines& lines, const FoldStep& step, std::function<void(Frame&)> run);

/// The sweep that folds whole lines.
inline Sweep total_sweep(const Lines& lines) { return lines.contiguous() ? Sweep::Total : Sweep::Down; }

}  // namespace sumac::cpu
