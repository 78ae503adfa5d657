#include "sumac/backend/cpu/machine.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

using Kind = Instruction::Kind;

/// Calls `function(position, done, count)` for each part of a strip that lies in one row, after `done` pixels.
template <class Function>
void for_each_row(const Shape& shape, i64 first, i64 count, Function function) {
  const i64 row = first / shape.width;
  Triple position{first % shape.width, row % shape.height, row / shape.height};
  for (i64 done = 0; done < count;) {
    const i64 part = std::min(count - done, shape.width - position[0]);
    function(position, done, part);
    done += part;
    position[0] = 0;
    if (++position[1] == shape.height) position = {0, 0, position[2] + 1};
  }
}

/// The coordinate that a shift reads: wrapped if the axis is periodic, and otherwise not yet clamped.
i64 shifted(const Instruction& instruction, const Triple& position, int axis, i64 length) {
  constexpr i64 kBeyondAnyImage = i64{1} << 61;
  const i64 offset = instruction.shift.offset[axis];
  if (instruction.shift.periodic[axis]) return (position[axis] + offset % length + length) % length;
  return position[axis] + std::clamp(offset, -kBeyondAnyImage, kBeyondAnyImage);
}

}  // namespace

Machine::Machine(const Routine& routine, const Shape& shape, const Frame& frame)
    : routine_(routine),
      shape_(shape),
      frame_(frame),
      streams_(shape.pixels() * routine.bytes_written_per_pixel >= kStreamingBytes),
      ahead_(routine.strip),
      registers_(Buffer::allocate(routine.register_bytes)),
      values_(routine.values),
      tallies_(routine.tallies.size()) {
  for (const Action& action : routine.varying)
    values_[action.value] = {register_of(action), kBlock * action.sample_bytes};
  for (const Action& action : routine.uniform) {
    values_[action.value].data = compute(action, 0, action.uniform_samples, {});
  }
}

Machine::~Machine() {
  if (streams_) finish_streaming();
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    if (tallies_[i] == 0) continue;
    u64& counter = frame_.tallies.as<u64>()[routine_.tallies[i].counter];
    if (routine_.tallies[i].kind == TallyKind::Sum) {
      std::atomic_ref(counter) += tallies_[i];
    } else {
      improve(counter, tallies_[i], std::greater{});
    }
  }
}

void Machine::run(i64 first, i64 count, std::span<const std::byte* const> cores) {
  for (const Action& action : routine_.varying) {
    if (action.only_computes) {
      const auto& [a, b, c] = action.instruction.operands;
      action.kernel(register_of(action), values_[a], values_[b], values_[c], count);
      continue;
    }
    if (action.prefetch.slot != kNoSlot) prefetch(action, first + ahead_, count);
    values_[action.value].data = compute(action, first, count, cores);
    deliver(action, first, count);
  }
  for (const Action& action : routine_.uniform) deliver(action, first, count);
}

[[gnu::always_inline]] inline void Machine::prefetch(const Action& action, i64 first, i64 count) const {
  const auto [slot, sample_bytes, begin, end] = action.prefetch;
  const Buffer& plane = frame_.slots[slot];
  const i64 last = std::min((first + std::min(end, count)) * sample_bytes, static_cast<i64>(plane.size()));
  for (i64 i = (first + begin) * sample_bytes; i < last; i += kCacheLine) __builtin_prefetch(plane.data() + i, 0, 2);
}

[[gnu::always_inline]] inline const std::byte* Machine::compute(const Action& action, i64 first, i64 count,
                                                                std::span<const std::byte* const> cores) {
  const Instruction& instruction = action.instruction;
  const auto& [a, b, c] = instruction.operands;
  std::byte* out = register_of(action);
  if (instruction.kind == Kind::Scalar) {
    const bool in_place = !action.writes.empty() && !streams_ && count % kBlock == 0 && action.uniform_samples == 0;
    if (in_place) out = sample_at(action.writes.front(), action, first);
    action.kernel(out, values_[a], values_[b], values_[c], count);
    return out;
  }
  switch (instruction.kind) {
    case Kind::Load: return load(action, first, count);
    case Kind::LoadShifted: return load_shifted(action, first, count);
    case Kind::Core: return cores[instruction.core];
    case Kind::Position: write_positions(action, first, count); break;
    case Kind::LoadNumber: action.strips.fill(out, sample_at(instruction.slot, action, 0), count); break;
    case Kind::Gather: {
      const auto* indices = reinterpret_cast<const i64*>(values_[a].data);
      action.strips.gather(out, sample_at(instruction.slot, action, 0), indices, count);
      break;
    }
    case Kind::Constant: {
      std::array<f64, kBlock> block{};
      block.fill(instruction.constant);
      const Operand constant{reinterpret_cast<const std::byte*>(block.data())};
      action.kernel(out, constant, constant, constant, count);
      break;
    }
    case Kind::Scalar: break;
  }
  return out;
}

[[gnu::always_inline]] inline void Machine::deliver(const Action& action, i64 first, i64 count) {
  const std::byte* samples = values_[action.value].data;
  for (const Slot slot : action.writes) {
    std::byte* out = sample_at(slot, action, first);
    if (streams_) {
      stream_bytes(out, samples, count * action.sample_bytes);
    } else if (out != samples) {
      std::memcpy(out, samples, count * action.sample_bytes);
    }
  }
  for (const int tally : action.tallies) tallies_[tally] = action.strips.tally(tallies_[tally], samples, count);
}

/// Uses the plane's own memory, unless reading whole blocks would pass its end.
const std::byte* Machine::load(const Action& action, i64 first, i64 count) {
  const Slot slot = action.instruction.slot;
  const std::byte* samples = sample_at(slot, action, first);
  const i64 end = (first + round_up(count, kBlock)) * action.sample_bytes;
  if (end <= static_cast<i64>(frame_.slots[slot].size())) return samples;
  std::memcpy(register_of(action), samples, count * action.sample_bytes);
  return register_of(action);
}

const std::byte* Machine::load_shifted(const Action& action, i64 first, i64 count) {
  const Instruction& instruction = action.instruction;
  const auto [width, height, depth] = instruction.source;
  const i64 size = action.sample_bytes;
  const std::byte* result = register_of(action);
  for_each_row(shape_, first, count, [&](const Triple& position, i64 done, i64 left) {
    const i64 y = std::clamp<i64>(shifted(instruction, position, 1, height), 0, height - 1);
    const i64 z = std::clamp<i64>(shifted(instruction, position, 2, depth), 0, depth - 1);
    const i64 row = (z * height + y) * width;
    i64 x = shifted(instruction, position, 0, width);
    if (left == count && x >= 0 && x + count <= width) {
      result = load(action, row + x, count);
      return;
    }
    for (std::byte* out = register_of(action) + done * size; left > 0;) {
      const std::byte* nearest = sample_at(instruction.slot, action, row + std::clamp<i64>(x, 0, width - 1));
      const i64 part = x >= width ? left : std::min(left, x < 0 ? -x : width - x);
      if (x >= 0 && x < width) {
        std::memcpy(out, nearest, part * size);
      } else {
        action.strips.fill(out, nearest, part);
      }
      x = instruction.shift.periodic[0] ? 0 : x + part;
      out += part * size;
      left -= part;
    }
  });
  return result;
}

void Machine::write_positions(const Action& action, i64 first, i64 count) {
  const Axis axis = action.instruction.axis;
  if (axis == Axis::Flat) {
    action.strips.coordinates(register_of(action), first, true, count);
    return;
  }
  for_each_row(shape_, first, count, [&](const Triple& position, i64 done, i64 part) {
    std::byte* out = register_of(action) + done * action.sample_bytes;
    action.strips.coordinates(out, position[static_cast<int>(axis)], axis == Axis::X, part);
  });
}

}  // namespace sumac::cpu
