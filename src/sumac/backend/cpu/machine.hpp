#pragma once

#include <span>
#include <vector>

#include "sumac/backend/backend.hpp"
#include "sumac/backend/cpu/routine.hpp"

namespace sumac::cpu {

/// Runs a routine over strips of pixels. It owns its registers, and belongs to the task that made it.
class Machine {
 public:
  Machine(const Routine& routine, const Shape& shape, const Frame& frame);
  /// Adds its tallies to the frame's, and lets other threads see all that this one wrote.
  ~Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// Takes up to a strip of pixels from raster index `first` on; they may span rows. `cores` has the samples of each
  /// result of the step's folds, readable in whole blocks.
  void run(i64 first, i64 count, std::span<const std::byte* const> cores = {});

  /// Says how many pixels beyond each strip lie those to fetch meanwhile. By default they follow it.
  void look_ahead(i64 pixels) { ahead_ = pixels; }

  /// The samples of a result, until the next run.
  const std::byte* result(std::size_t index) const { return values_[routine_.results[index]].data; }

  i64 strip() const { return routine_.strip; }
  const Frame& frame() const { return frame_; }
  /// Whether the step writes so much that it goes around the cache.
  bool streams() const { return streams_; }

 private:
  using Action = Routine::Action;

  const std::byte* compute(const Action& action, i64 first, i64 count, std::span<const std::byte* const> cores);
  void prefetch(const Action& action, i64 first, i64 count) const;
  void deliver(const Action& action, i64 first, i64 count);
  void write_strided(const Action& action, const View& plane, i64 first, i64 count) const;
  const std::byte* load(const Action& action, i64 first, i64 count);
  void gather(const Action& action, i64 count);
  const std::byte* load_shifted(const Action& action, i64 first, i64 count);
  void write_positions(const Action& action, i64 first, i64 count);

  std::byte* register_of(const Action& action) const { return registers_.data() + action.offset; }
  std::byte* sample_at(Slot slot, const Action& action, i64 index) const {
    return frame_.slots[slot].origin + index * action.sample_bytes;
  }

  const Routine& routine_;
  Shape shape_;
  const Frame& frame_;
  bool streams_;
  i64 ahead_;
  Buffer registers_;
  std::vector<Operand> values_;
  std::vector<u64> tallies_;
};

}  // namespace sumac::cpu
