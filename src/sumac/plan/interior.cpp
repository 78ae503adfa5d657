#include "sumac/plan/interior.hpp"

#include <cmath>
#include <vector>

#include "sumac/graph/arithmetic.hpp"

namespace sumac {

Program for_interior(Program program, const Shape& shape, const Triple& margin) {
  using Kind = Instruction::Kind;
  // The least that each value can be, where that is known and exact; otherwise NaN, which compares false.
  std::vector<f64> least;
  for (Instruction& instruction : program.code) {
    const auto constant = [&](int operand) {
      const Instruction& given = program.code[instruction.operands[operand]];
      return given.kind == Kind::Constant && given.constant == std::floor(given.constant) ? given.constant : NAN;
    };
    const auto is_coordinate = [](const Instruction& one) {
      return one.kind == Kind::Position && one.axis != Axis::Flat;
    };
    const auto is_op = [&](Op op) { return instruction.kind == Kind::Scalar && instruction.op == op; };
    f64 bound = NAN;
    if (is_coordinate(instruction)) {
      bound = static_cast<f64>(margin.at(static_cast<std::size_t>(instruction.axis)));
    } else if (is_op(Op::Subtract) && is_coordinate(program.code[instruction.operands[1]])) {
      const auto axis = static_cast<int>(program.code[instruction.operands[1]].axis);
      bound = constant(0) - static_cast<f64>(shape[axis] - 1 - margin.at(axis));
    } else if (is_op(Op::Min) && constant(1) > 0 && least[instruction.operands[0]] >= constant(1)) {
      instruction = Instruction(program.code[instruction.operands[1]]);
    }
    least.push_back(std::abs(bound) <= kExactInF32 ? bound : NAN);
  }
  return program;
}

}  // namespace sumac
