#include "sumac/backend/cpu/machine.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

using Kind = Instruction::Kind;

Triple position_of(const Shape& shape, i64 index) {
  const i64 row = index / shape.width;
  return {index % shape.width, row % shape.height, row / shape.height};
}

/// Calls `function(position, done, count)` for each part of a strip that lies in one row, after `done` pixels.
template <class Function>
void for_each_row(const Shape& shape, i64 first, i64 count, Function function) {
  Triple position = position_of(shape, first);
  for (i64 done = 0; done < count;) {
    const i64 part = std::min(count - done, shape.width - position[0]);
    function(position, done, part);
    done += part;
    position[0] = 0;
    if (++position[1] == shape.height) position = {0, 0, position[2] + 1};
  }
}

/// The coordinate that a shift reads: wrapped if the axis is periodic, and otherwise not yet clamped.
i64 shifted(const Instruction& load, const View& plane, const Triple& position, int axis) {
  constexpr i64 kBeyondAnyImage = i64{1} << 61;
  const i64 length = load.source[axis];
  const i64 at = position[axis] + std::clamp(load.shift.offset[axis], -kBeyondAnyImage, kBeyondAnyImage);
  if (!load.shift.periodic[axis] || length == 1) return at;
  const Band held = axis == load.source.layer_axis() ? plane.layers : Band{0, length};
  return at < held.first ? at + length : at >= held.end() ? at - length : at;
}

i64 row_or_slice(const Instruction& load, const View& plane, const Triple& position, int axis) {
  const i64 at = shifted(load, plane, position, axis);
  return load.shift.periodic[axis] && load.source[axis] > 1 ? at : std::clamp<i64>(at, 0, load.source[axis] - 1);
}

i64 offset_of(const Triple& position, const Triple& strides) {
  return position[0] * strides[0] + position[1] * strides[1] + position[2] * strides[2];
}

}  // namespace

Machine::Machine(const Routine& routine, const Shape& shape, const Frame& frame)
    : routine_(routine),
      shape_(shape),
      frame_(frame),
      streams_(std::min(shape.pixels(), shape.pixels_in(frame.band).count) * routine.bytes_written_per_pixel >=
               kStreamingBytes),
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
  const View& plane = frame_.slots[slot];
  const i64 held = plane.memory.data() + plane.memory.size() - plane.origin;
  const i64 last = std::min((first + std::min(end, count)) * sample_bytes, held);
  for (i64 i = (first + begin) * sample_bytes; i < last; i += kCacheLine) __builtin_prefetch(plane.origin + i, 0, 2);
}

[[gnu::always_inline]] inline const std::byte* Machine::compute(const Action& action, i64 first, i64 count,
                                                                std::span<const std::byte* const> cores) {
  const Instruction& instruction = action.instruction;
  const auto& [a, b, c] = instruction.operands;
  std::byte* out = register_of(action);
  if (instruction.kind == Kind::Scalar) {
    const bool in_place = !action.writes.empty() && !action.writes.front().strided && !streams_ &&
                          count % kBlock == 0 && action.uniform_samples == 0;
    if (in_place) out = sample_at(action.writes.front().slot, action, first);
    action.kernel(out, values_[a], values_[b], values_[c], count);
    return out;
  }
  switch (instruction.kind) {
    case Kind::Load: return load(action, first, count);
    case Kind::LoadShifted: return load_shifted(action, first, count);
    case Kind::Core: return cores[instruction.core];
    case Kind::Position: write_positions(action, first, count); break;
    case Kind::LoadNumber: action.strips.fill(out, sample_at(instruction.slot, action, 0), count); break;
    case Kind::Gather: gather(action, count); break;
    case Kind::Find: {
      const View& keys = frame_.slots[instruction.slot];
      find_rows(reinterpret_cast<u32*>(out), reinterpret_cast<const i64*>(values_[a].data), count,
                keys.memory.as<i64>(), keys.list_rows());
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
  for (const Program::Write& write : action.writes) {
    std::byte* out = sample_at(write.slot, action, first);
    if (write.strided) {
      write_strided(action, frame_.slots[write.slot], first, count);
    } else if (streams_) {
      stream_bytes(out, samples, count * action.sample_bytes);
    } else if (out != samples) {
      std::memcpy(out, samples, count * action.sample_bytes);
    }
  }
  for (const int tally : action.tallies) tallies_[tally] = action.strips.tally(tallies_[tally], samples, count);
}

void Machine::write_strided(const Action& action, const View& plane, i64 first, i64 count) const {
  for_each_row(shape_, first, count, [&](const Triple& position, i64 done, i64 part) {
    action.strips.copy(plane.origin + offset_of(position, plane.strides) * action.sample_bytes, plane.strides[0],
                       values_[action.value].data + done * action.sample_bytes, 1, part);
  });
}

/// Uses the plane's own memory, unless reading whole blocks would pass its end, or the band's: a reader may be filling
/// the layers after that.
const std::byte* Machine::load(const Action& action, i64 first, i64 count) {
  const Buffer& held = frame_.slots[action.instruction.slot].memory;
  const std::byte* samples = sample_at(action.instruction.slot, action, first);
  const i64 read = round_up(count, kBlock);
  const bool is_settled = read == count || first + read <= shape_.pixels_in(frame_.band).end();
  if (is_settled && read * action.sample_bytes <= held.data() + held.size() - samples) return samples;
  std::memcpy(register_of(action), samples, count * action.sample_bytes);
  return register_of(action);
}

void Machine::gather(const Action& action, i64 count) {
  const Instruction& instruction = action.instruction;
  const View& plane = frame_.slots[instruction.slot];
  const auto* indices = reinterpret_cast<const i64*>(values_[instruction.operands[0]].data);
  if (!instruction.strided) return action.strips.gather(register_of(action), plane.origin, indices, count);
  for (i64 i = 0; i < count; ++i) {
    const i64 offset = offset_of(position_of(instruction.source, indices[i]), plane.strides);
    action.strips.gather(register_of(action) + i * action.sample_bytes, plane.origin, &offset, 1);
  }
}

const std::byte* Machine::load_shifted(const Action& action, i64 first, i64 count) {
  const Instruction& instruction = action.instruction;
  const View& plane = frame_.slots[instruction.slot];
  const i64 width = instruction.source.width;
  const Triple strides = instruction.strided ? plane.strides : Triple{1, width, width * instruction.source.height};
  const i64 size = action.sample_bytes;
  const std::byte* result = register_of(action);
  for_each_row(shape_, first, count, [&](const Triple& position, i64 done, i64 left) {
    const i64 row = row_or_slice(instruction, plane, position, 1) * strides[1] +
                    row_or_slice(instruction, plane, position, 2) * strides[2];
    i64 x = shifted(instruction, plane, position, 0);
    if (left == count && x >= 0 && x + count <= width && strides[0] == 1) {
      result = load(action, row + x, count);
      return;
    }
    for (std::byte* out = register_of(action) + done * size; left > 0;) {
      const std::byte* nearest =
          sample_at(instruction.slot, action, row + std::clamp<i64>(x, 0, width - 1) * strides[0]);
      const i64 part = x >= width || width == 1 ? left : std::min(left, x < 0 ? -x : width - x);
      if (x >= 0 && x < width && width > 1) {
        action.strips.copy(out, 1, nearest, strides[0], part);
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
    const i64 at = position[static_cast<int>(axis)];
    if (action.instruction.type != DType::Bool) return action.strips.coordinates(out, at, axis == Axis::X, part);
    // How many of the pixels lie before a coordinate.
    const auto before = [&](i64 limit) {
      return axis == Axis::X ? std::clamp<i64>(limit - at, 0, part) : at < limit ? part : 0;
    };
    const i64 begin = before(action.passing.first);
    const i64 end = before(action.passing.end());
    std::fill(out, out + begin, std::byte{0});
    std::fill(out + begin, out + end, std::byte{1});
    std::fill(out + end, out + part, std::byte{0});
  });
}

}  // namespace sumac::cpu
