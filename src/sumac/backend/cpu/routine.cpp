#include "sumac/backend/cpu/routine.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

using Kind = Instruction::Kind;
constexpr int kDead = -1;

/// For each instruction, the last one that needs it. Writes and tallies happen as soon as their value is made.
std::vector<int> last_uses(const Program& program) {
  const auto end = static_cast<int>(program.code.size());
  std::vector<int> last(end, kDead);
  for (const auto& write : program.writes) last[write.value] = write.value;
  for (const auto& tally : program.tallies) last[tally.value] = tally.value;
  for (const int result : program.results) last[result] = end;
  for (int i = end - 1; i >= 0; --i) {
    if (last[i] == kDead) continue;
    for (const int operand : program.code[i].operands) {
      if (operand >= 0) last[operand] = std::max(last[operand], i);
    }
  }
  return last;
}

std::vector<bool> uniform_values(const Program& program) {
  std::vector<bool> uniform;
  const auto is_uniform = [&](int operand) { return operand < 0 || uniform[operand]; };
  for (const Instruction& instruction : program.code) {
    uniform.push_back(instruction.kind == Kind::Constant || instruction.kind == Kind::LoadNumber ||
                      (instruction.kind == Kind::Scalar && std::ranges::all_of(instruction.operands, is_uniform)));
  }
  return uniform;
}

/// The values that something other than a pointwise kernel reads.
std::vector<bool> values_read_whole(const Program& program) {
  std::vector<bool> whole(program.code.size());
  for (const auto& write : program.writes) whole[write.value] = true;
  for (const auto& tally : program.tallies) whole[tally.value] = true;
  for (const int result : program.results) whole[result] = true;
  for (const Instruction& instruction : program.code) {
    if (instruction.kind == Kind::Gather || instruction.kind == Kind::Find) whole[instruction.operands[0]] = true;
  }
  return whole;
}

/// Compares small integers as they are, and not as the floats that they were widened to. They are never NaN, so the
/// opposite of one comparison is another.
void narrow_comparisons(Program& program) {
  const auto small_source = [&](int value) {
    const Instruction& wide = program.code[value];
    if (wide.kind != Kind::Scalar || wide.op != Op::Convert || !is_float(wide.type)) return -1;
    const DType type = program.code[wide.operands[0]].type;
    return type == DType::U8 || type == DType::U16 || type == DType::I16 ? wide.operands[0] : -1;
  };
  const auto compares = [](const Instruction& one) {
    return one.kind == Kind::Scalar && traits_of(one.op).signature == Signature::Compare;
  };
  for (Instruction& instruction : program.code) {
    const auto [first, second, none] = instruction.operands;
    if (compares(instruction)) {
      const int a = small_source(first);
      const int b = small_source(second);
      if (a >= 0 && b >= 0 && program.code[a].type == program.code[b].type) instruction.operands = {a, b, none};
    } else if (instruction.kind == Kind::Scalar && instruction.op == Op::Not) {
      const Instruction& test = program.code[first];
      if (!compares(test) || is_float(program.code[test.operands[0]].type)) continue;
      instruction.operands = {test.operands[1], test.operands[0], none};
      instruction.op = test.op == Op::Less        ? Op::LessEqual
                       : test.op == Op::LessEqual ? Op::Less
                       : test.op == Op::Equal     ? Op::NotEqual
                                                  : Op::Equal;
    }
  }
}

/// Turns each comparison of a coordinate with a number into a position of type bool, and gives where it holds.
std::vector<Band> take_position_tests(Program& program) {
  constexpr f64 kFar = 0x1p60;
  std::vector<Band> passing(program.code.size());
  for (std::size_t value = 0; value < program.code.size(); ++value) {
    Instruction& test = program.code[value];
    if (test.kind != Kind::Scalar || (test.op != Op::Less && test.op != Op::LessEqual)) continue;
    const bool above = program.code[test.operands[0]].kind == Kind::Constant;
    const Instruction& limit = program.code[test.operands[above ? 0 : 1]];
    const Instruction& at = program.code[test.operands[above ? 1 : 0]];
    if (limit.kind != Kind::Constant || at.kind != Kind::Position || at.axis == Axis::Flat) continue;
    const f64 number = limit.type == DType::F32 ? static_cast<f32>(limit.constant) : limit.constant;
    if (!(std::abs(number) < kFar)) continue;
    const bool passes_equal = test.op == Op::LessEqual;
    const auto turn = static_cast<i64>(above == passes_equal ? std::ceil(number) : std::floor(number) + 1);
    passing[value] = above ? Band::between(turn, 2 * static_cast<i64>(kFar)) : Band{0, std::max<i64>(turn, 0)};
    test = at;
    test.type = DType::Bool;
  }
  return passing;
}

/// Folds each instruction that only one other reads into that one, where a kernel does both; a pass over a strip costs
/// its stores, not its arithmetic. Gives those kernels, and leaves the folded instructions dead.
std::vector<PointwiseKernel> pair_up(Program& program, const std::vector<bool>& is_uniform,
                                     const std::vector<bool>& read_whole) {
  const std::vector<int> last = last_uses(program);
  std::vector<int> readers(program.code.size());
  for (std::size_t value = 0; value < program.code.size(); ++value) {
    for (const int operand : program.code[value].operands) {
      if (operand >= 0 && last[value] != kDead) ++readers[operand];
    }
  }
  std::vector<PointwiseKernel> kernels(program.code.size());
  for (std::size_t value = 0; value < program.code.size(); ++value) {
    Instruction& outer = program.code[value];
    for (const int side : {1, 0}) {
      const int operand = outer.operands[side];
      if (outer.kind != Kind::Scalar || kernels[value] != nullptr || operand < 0) continue;
      const Instruction& inner = program.code[operand];
      const bool alone = readers[operand] == 1 && !read_whole[operand] && kernels[operand] == nullptr;
      if (inner.kind != Kind::Scalar || !alone || is_uniform[operand]) continue;
      const bool narrows_quotient = outer.op == Op::Convert && inner.op == Op::Divide && is_uniform[inner.operands[1]];
      kernels[value] = narrows_quotient ? uniform_division_kernel(inner.type, outer.type)
                                        : paired_kernel(inner.op, outer.op, side == 1, outer.type);
      if (kernels[value] != nullptr) outer.operands = {inner.operands[0], inner.operands[1], outer.operands[1 - side]};
    }
  }
  return kernels;
}

Routine::Action action_for(const Program& program, int value, PointwiseKernel pair,
                           const std::vector<bool>& is_uniform) {
  Routine::Action action;
  Instruction& instruction = action.instruction = program.code[value];
  action.value = value;
  action.sample_bytes = static_cast<i64>(size_of(instruction.type));
  action.strips = strip_kernels(instruction.type);
  if (instruction.kind == Kind::Constant) action.kernel = pointwise_kernel(Op::Convert, DType::F64, instruction.type);
  if (instruction.kind == Kind::Scalar) {
    // Repeating the last operand lets the machine pass three to every kernel.
    auto& operands = instruction.operands;
    for (const int i : {1, 2}) operands[i] = operands[i] < 0 ? operands[i - 1] : operands[i];
    action.kernel =
        pair != nullptr ? pair : pointwise_kernel(instruction.op, program.code[operands[2]].type, instruction.type);
    if (instruction.op == Op::Divide && is_uniform[operands[1]])
      action.kernel = uniform_division_kernel(instruction.type, instruction.type);
  }
  return action;
}

struct Registers {
  std::vector<i64> sample_bytes;
  /// The register of each value.
  std::vector<int> of;
  /// What a pixel takes in the registers that are in constant use.
  i64 busy_bytes = 0;
};

/// Hands a register on as soon as its value is dead, to keep the strip in L1.
Registers share_registers(const std::vector<Routine::Action>& actions, const std::vector<int>& last) {
  Registers registers{{}, std::vector<int>(last.size(), kDead)};
  std::map<i64, std::vector<int>> idle;
  std::vector<std::vector<int>> freed_after(last.size() + 1);
  for (const Routine::Action& action : actions) {
    if (action.instruction.kind != Kind::Core) {
      std::vector<int>& spare = idle[action.sample_bytes];
      if (spare.empty()) {
        spare.push_back(static_cast<int>(registers.sample_bytes.size()));
        registers.sample_bytes.push_back(action.sample_bytes);
        registers.busy_bytes += action.sample_bytes;
      }
      registers.of[action.value] = spare.back();
      freed_after[last[action.value]].push_back(spare.back());
      spare.pop_back();
    }
    for (const int freed : freed_after[action.value]) idle[registers.sample_bytes[freed]].push_back(freed);
  }
  return registers;
}

void share_prefetching(std::vector<Routine::Action>& actions, i64 strip) {
  std::vector<Routine::Action*> loads;
  std::vector<Routine::Action*> computing;
  for (Routine::Action& action : actions) {
    if (action.instruction.kind == Kind::Load) loads.push_back(&action);
    if (action.instruction.kind == Kind::Scalar) computing.push_back(&action);
  }
  if (loads.empty() || computing.size() < loads.size()) return;
  const i64 shares = std::ssize(computing) / std::ssize(loads);
  auto next = computing.begin();
  for (const Routine::Action* load : loads) {
    const i64 pixels = round_up(divide_up(strip, shares), kCacheLine / load->sample_bytes);
    for (i64 begin = 0; begin < strip; begin += pixels) {
      (*next++)->prefetch = {load->instruction.slot, load->sample_bytes, begin, begin + pixels};
    }
  }
}

}  // namespace

Routine::Routine(Program program)
    : results(program.results), tallies(program.tallies), values(static_cast<int>(program.code.size())) {
  narrow_comparisons(program);
  const std::vector<Band> passing = take_position_tests(program);
  const std::vector<bool> is_uniform = uniform_values(program);
  const std::vector<bool> read_whole = values_read_whole(program);
  const std::vector<PointwiseKernel> pairs = pair_up(program, is_uniform, read_whole);
  const std::vector<int> last = last_uses(program);

  std::vector<Action> actions(values);
  for (int value = 0; value < values; ++value) {
    if (last[value] != kDead) actions[value] = action_for(program, value, pairs[value], is_uniform);
    actions[value].passing = passing[value];
  }
  for (const auto& write : program.writes) {
    actions[write.value].writes.push_back(write);
    bytes_written_per_pixel += actions[write.value].sample_bytes;
  }
  for (int i = 0; i < std::ssize(tallies); ++i) actions[tallies[i].value].tallies.push_back(i);
  for (int value = 0; value < values; ++value) {
    if (last[value] != kDead) (is_uniform[value] ? uniform : varying).push_back(std::move(actions[value]));
  }

  const Registers registers = share_registers(varying, last);
  const u64 fitting = kRegisterBytes / std::max<i64>(registers.busy_bytes, 1);
  strip = std::clamp(static_cast<i64>(std::bit_floor(fitting)), kShortestStrip, kLongestStrip);

  share_prefetching(varying, strip);

  // The spare line keeps registers from starting in the same cache set.
  const auto reserve = [&](i64 bytes) {
    return std::exchange(register_bytes, register_bytes + round_up(bytes, kCacheLine) + kCacheLine);
  };
  std::vector<i64> offsets(registers.sample_bytes.size());
  std::ranges::transform(registers.sample_bytes, offsets.begin(), [&](i64 bytes) { return reserve(bytes * strip); });
  for (Action& action : varying) {
    if (action.instruction.kind != Kind::Core) action.offset = offsets[registers.of[action.value]];
    action.only_computes = action.instruction.kind == Kind::Scalar && action.writes.empty() && action.tallies.empty() &&
                           action.prefetch.slot == kNoSlot;
  }
  for (Action& action : uniform) {
    action.uniform_samples = read_whole[action.value] ? strip : kBlock;
    action.offset = reserve(action.uniform_samples * action.sample_bytes);
  }
}

}  // namespace sumac::cpu
