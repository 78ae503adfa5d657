#include "sumac/backend/gpu/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "sumac/backend/gpu/tuning.hpp"
#include "sumac/graph/scalar.hpp"

namespace sumac::gpu {
namespace {

using Kind = Instruction::Kind;

constexpr std::size_t kWidestAccess = Backend::kAlignment;
/// A 32-bit coordinate must also hold an offset or a radius of up to its axis's length.
constexpr i64 kLongestNarrowAxis = i64{1} << 29;

std::string fold_type(const Fold& fold) {
  if (fold.kind == Fold::Kind::Moments) return fmt::format("fold::Moments<{}>", fold.channels);
  return fmt::format("fold::{}<{}>", std::array{"Sum", "Min", "Max"}.at(static_cast<std::size_t>(fold.kind)),
                     name_of(fold.type));
}

int fold_words(const Fold& fold) {
  const int values = fold.kind == Fold::Kind::Moments ? fold.results() + fold.channels : 1;
  return values * static_cast<int>(size_of(fold.type) / sizeof(u32));
}

std::string fold_result(std::span<const Fold> folds, int result) {
  std::size_t fold = 0;
  while (result >= folds[fold].results()) result -= folds[fold++].results();
  if (folds[fold].kind == Fold::Kind::Moments) return fmt::format("states[k].f{}.statistic({})", fold, result);
  return fmt::format("states[k].f{}.value", fold);
}

u64 constant_word(const Instruction& instruction) {
  u64 word = 0;
  with_type(instruction.type, [&]<class T>(T) {
    const T value = scalar::convert<T>(instruction.constant);
    std::memcpy(&word, &value, sizeof value);
  });
  return word;
}

/// The lines that a tally adds to a program's members, to the start, the loop and the end of run(), and to finish().
struct TallyText {
  std::string members;
  std::string start;
  std::string loop;
  std::string end;
  std::string finish;
};

TallyText text_of_tallies(const Program& program) {
  TallyText text;
  for (const auto& [value, kind, counter] : program.tallies) {
    const DType type = program.code[value].type;
    if (kind == TallyKind::Largest) {
      text.members += fmt::format("  {} tally{} = 0;\n", name_of(type), counter);
      text.loop += fmt::format("      if (live && v{1} > tally{0}) tally{0} = v{1};\n", counter, value);
      text.finish += fmt::format("    tally_largest(args.tallies + {0}, tally{0});\n", counter);
      continue;
    }
    text.members += fmt::format("  u64 tally{} = 0;\n", counter);
    text.start += fmt::format("    {} part{} = 0;\n", size_of(type) < sizeof(u32) ? "u32" : "u64", counter);
    text.loop += fmt::format("      part{} += v{};\n", counter, value);
    text.end += fmt::format("    tally{0} += live ? part{0} : 0;\n", counter);
    text.finish += fmt::format("    tally_sum(args.tallies + {0}, tally{0});\n", counter);
  }
  return text;
}

}  // namespace

Arguments Kernels::bind(const Frame& frame, const Shape& shape) const {
  std::vector<u64> words{static_cast<u64>(shape.width), static_cast<u64>(shape.height), static_cast<u64>(shape.depth),
                         reinterpret_cast<u64>(frame.tallies.data())};
  words.insert(words.end(), words_.begin(), words_.end());
  for (const auto& [about, word] : view_words_) {
    const View& view = frame.slots[about.first];
    const std::array facts{view.strides[0],   view.strides[1],   view.strides[2], reinterpret_cast<i64>(view.origin),
                           view.layers.first, view.layers.end(), view.list_rows()};
    words[kFixedWords + word] = facts.at(static_cast<std::size_t>(about.second));
  }
  if (!overflows()) return {std::move(words), {}};
  Buffer overflow = device_->upload_words(std::span(words).subspan(kFixedWords));
  words.resize(kFixedWords);
  words.push_back(reinterpret_cast<u64>(overflow.data()));
  return {std::move(words), std::move(overflow)};
}

Source::Source(std::string skeleton, const Shape& shape)
    : skeleton_(std::move(skeleton)), longest_axis_(std::max({shape.width, shape.height, shape.depth})) {}

void Source::add_state(std::span<const Fold> folds) {
  std::string wide;
  std::string narrow;
  std::string nothing;
  std::string then;
  std::string then_sample;
  for (std::size_t i = 0; i < folds.size(); ++i) {
    // With the wide members first, any padding is at the end.
    (size_of(folds[i].type) == 8 ? wide : narrow) += fmt::format("  {} f{};\n", fold_type(folds[i]), i);
    nothing += fmt::format("    state.f{} = {}::nothing();\n", i, fold_type(folds[i]));
    then += fmt::format("    state.f{0} = f{0}.then(next.f{0});\n", i);
    then_sample += fmt::format("    state.f{0} = f{0}.{1}(next.f{0});\n", i,
                               folds[i].kind == Fold::Kind::Moments ? "then_point" : "then");
  }
  body_ += fmt::format(R"(struct State {{
  static constexpr int kWords = {};
{}{}  static SUMAC_INLINE State nothing() {{
    State state;
{}    return state;
  }}
  SUMAC_INLINE State then(const State& next) const {{
    State state;
{}    return state;
  }}
  SUMAC_INLINE State then_sample(const State& next) const {{
    State state;
{}    return state;
  }}
}};
static_assert(sizeof(State) == {});
)",
                       state_words(folds), wide, narrow, nothing, then, then_sample, state_bytes(folds));
}

void Source::add_load(const FoldStep& step) {
  std::string results;
  std::span<const int> operands = step.load.results;
  for (std::size_t i = 0; i < step.folds.size(); ++i) {
    const Fold& fold = step.folds[i];
    const std::string state = fold.kind == Fold::Kind::Moments
                                  ? fmt::format("{}::of(v{}, {{v{}}})", fold_type(fold), operands[0],
                                                fmt::join(operands.subspan(1, fold.channels), ", v"))
                                  : fmt::format("{{v{}}}", operands[0]);
    results += fmt::format("      states[k].f{} = {};\n", i, state);
    operands = operands.subspan(fold.operands());
  }
  add_program("Load", step.load, results, {});
}

void Source::add_store(const char* name, const Program& store, std::span<const Fold> folds) {
  add_program(name, store, "", folds);
}

void Source::add_program(const char* name, const Program& program, std::span<const std::string> members) {
  std::string results;
  for (std::size_t i = 0; i < members.size(); ++i)
    results += fmt::format("      states[k].{} = v{};\n", members[i], program.results[i]);
  add_program(name, program, results, {});
}

void Source::add_program(const char* name, const Program& program, const std::string& results,
                         std::span<const Fold> stored) {
  auto [members, start, loop, end, finish] = text_of_tallies(program);
  std::string samples;
  std::string reads;
  std::string lines;
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    const Instruction& instruction = program.code[i];
    const std::string_view type = name_of(instruction.type);
    if (instruction.kind == Kind::Load) {
      samples += fmt::format("    Pack<{}, N> in{};\n", type, i);
      reads += fmt::format("read<{}, N>({}, index), ", type, plane(instruction.slot));
    }
    // Not const: the compiler would try to evaluate each, at a cost that doubles along a chain of comparisons.
    lines += fmt::format("      {} v{} = {};\n", type, i, expression_of(instruction, i, stored));
  }
  for (std::size_t i = 0; i < program.writes.size(); ++i) {
    const auto& [value, slot, strided] = program.writes[i];
    start += fmt::format("    Pack<{}, N> out{};\n", name_of(program.code[value].type), i);
    loop += fmt::format("      out{}.sample[k] = v{};\n", i, value);
    const std::string target = plane(slot);
    end += strided ? fmt::format("    write_strided({}, {}, at, out{});\n", target, strides(slot), i)
                   : fmt::format("    write({}, at.index, out{});\n", target, i);
  }
  body_ += fmt::format(R"(struct {} {{
{}  template <int N>
  struct Samples {{
{}  }};
  template <int N>
  static SUMAC_INLINE Samples<N> fetch(const Args& args, i64 index) {{ return {{{}}}; }}
  template <class Item, int N>
  SUMAC_INLINE void run(const Args& args, const Site& at, Item (&states)[N], bool live) {{
    run(args, at, fetch<N>(args, at.index), states, live);
  }}
  template <class Item, int N>
  SUMAC_INLINE void run(const Args& args, const Site& at, const Samples<N>& samples, Item (&states)[N], bool live) {{
{}#pragma unroll
    for (int k = 0; k < N; ++k) {{
{}{}{}    }}
{}  }}
  SUMAC_INLINE void finish(const Args& args) {{
{}  }}
}};
)",
                       name, members, samples, reads, start, lines, results, loop, end, finish);
}

std::string Source::expression_of(const Instruction& instruction, std::size_t number, std::span<const Fold> stored) {
  const std::string_view type = name_of(instruction.type);
  const auto read = [&](const std::string& index) {
    return fmt::format("read_one<{}>({}, {})", type, plane(instruction.slot), index);
  };
  switch (instruction.kind) {
    case Kind::Constant: return add_word(constant_word(instruction), type);
    case Kind::Position:
      return fmt::format(
          "static_cast<{}>({})", type,
          std::array{"at.x + k", "at.y", "at.z", "at.index + k"}.at(static_cast<std::size_t>(instruction.axis)));
    case Kind::Load: return fmt::format("samples.in{}.sample[k]", number);
    case Kind::LoadNumber: return read("0");
    case Kind::LoadShifted: return read(shifted_index(instruction));
    case Kind::Gather: {
      if (!instruction.strided) return read(fmt::format("v{}", instruction.operands[0]));
      const std::string width = length_of(instruction, 0);
      const std::string height = length_of(instruction, 1);
      return read(
          fmt::format("{}.of_index(v{}, {}, {})", strides(instruction.slot), instruction.operands[0], width, height));
    }
    case Kind::Find: {
      const std::string keys = plane(instruction.slot);
      return fmt::format("find_row({}, {}, v{})", keys, fact(instruction.slot, Kernels::Fact::ListRows, "i64"),
                         instruction.operands[0]);
    }
    case Kind::Core: return fold_result(stored, instruction.core);
    case Kind::Scalar: break;
  }
  const OpTraits& op = traits_of(instruction.op);
  const bool names_type = instruction.op == Op::Convert || instruction.op == Op::Unrank;
  return fmt::format("scalar::{}{}(v{})", op.function, names_type ? fmt::format("<{}>", type) : "",
                     fmt::join(std::span(instruction.operands).first(op.operands), ", v"));
}

std::string Source::length_of(const Instruction& load, int axis) {
  longest_axis_ = std::max(longest_axis_, load.source[axis]);
  std::string& length = lengths_[{load.slot, axis}];
  if (length.empty()) length = add_word(load.source[axis], "Coordinate");
  return length;
}

std::string Source::shifted_index(const Instruction& instruction) {
  std::string index;
  std::array<std::string, 3> coordinates{"0", "0", "0"};
  for (int axis = 2; axis >= 0; --axis) {
    if (instruction.source[axis] == 1) continue;
    const std::string length = length_of(instruction, axis);
    const i64 offset = std::clamp(instruction.shift.offset.at(axis), -longest_axis_, longest_axis_);
    std::string& at = coordinates.at(axis);
    at = fmt::format("at.{} + ({}{}), {}", "xyz"[axis], axis == 0 ? "k + " : "", offset, length);
    const bool joined = instruction.shift.periodic.at(axis);
    if (joined && axis == instruction.source.layer_axis()) {
      for (const auto edge : {Kernels::Fact::FirstLayer, Kernels::Fact::EndLayer})
        at += ", " + fact(instruction.slot, edge, "Coordinate");
    }
    at = fmt::format("{}({})", joined ? "wrapped" : "clamped", at);
    index = index.empty() ? fmt::format("i64{{{}}}", at) : fmt::format("({} * {} + {})", index, length, at);
  }
  if (instruction.strided) return fmt::format("{}.of({})", strides(instruction.slot), fmt::join(coordinates, ", "));
  return index.empty() ? "0" : index;
}

std::string Source::add_word(u64 word, std::string_view type) {
  kernels_.words_.push_back(word);
  return fmt::format("argument<{}>(args, {})", type, kernels_.words_.size() - 1);
}

std::string Source::fact(Slot slot, Kernels::Fact which, std::string_view type) {
  const auto [entry, is_new] =
      kernels_.view_words_.try_emplace({slot, which}, static_cast<int>(kernels_.words_.size()));
  if (is_new) kernels_.words_.push_back(0);
  return fmt::format("argument<{}>(args, {})", type, entry->second);
}

std::string Source::strides(Slot slot) {
  std::array<std::string, 3> each;
  for (int axis = 0; axis < 3; ++axis) each.at(axis) = fact(slot, static_cast<Kernels::Fact>(axis), "i64");
  return fmt::format("Strides{{{}}}", fmt::join(each, ", "));
}

void Source::add_kernel(const std::string& name, int threads, const char* launch, const std::string& function,
                        int blocks) {
  kernels_.threads_[name] = threads;
  body_ += fmt::format("SUMAC_KERNEL({}, {}, {}, {}, {})\n", name, threads, blocks, launch, function);
}

Kernels Source::compile(Device& device) const {
  Kernels kernels = kernels_;
  if (kernels.words_.empty()) kernels.words_.push_back(0);  // C++ has no empty arrays.
  kernels.device_ = &device;
  kernels.module_ = &device.module_for(fmt::format(R"(#define SUMAC_COORDINATE {}
#define SUMAC_WORDS {}
#include "sumac/backend/gpu/kernels/{}.cuh"
namespace sumac::gpu {{
{}}}
)",

                                                   longest_axis_ > kLongestNarrowAxis ? "i64" : "i32",
                                                   kernels.overflows() ? 0 : kernels.words_.size(), skeleton_, body_));
  return kernels;
}

int state_words(std::span<const Fold> folds) {
  int words = 0;
  for (const Fold& fold : folds) words += fold_words(fold);
  return words;
}

std::size_t state_bytes(std::span<const Fold> folds) {
  const bool has_wide = std::ranges::any_of(folds, [](const Fold& fold) { return size_of(fold.type) == 8; });
  const int words = state_words(folds);
  return sizeof(u32) * (words + (has_wide ? words % 2 : 0));
}

bool rounds(std::span<const Fold> folds) { return std::ranges::any_of(folds, &Fold::rounds); }

bool uses_coordinates(const Program& program) {
  return std::ranges::any_of(program.writes, &Program::Write::strided) ||
         std::ranges::any_of(program.code, [](const Instruction& one) {
           return one.kind == Kind::LoadShifted || (one.kind == Kind::Position && one.axis != Axis::Flat);
         });
}

int widest_run(const Program& program) {
  std::size_t widest = 1;
  for (const Instruction& one : program.code) widest = std::max(widest, one.kind == Kind::Load ? size_of(one.type) : 1);
  for (const Program::Write& write : program.writes) widest = std::max(widest, size_of(program.code[write.value].type));
  return static_cast<int>(kWidestAccess / widest);
}

int unrolled_run(const Program& program, const Shape& shape) {
  int run = widest_run(program);
  while (run > 1 && (run * program.code.size() > kMostUnrolledInstructions ||
                     (uses_coordinates(program) && shape.width % run != 0)))
    run /= 2;
  return run;
}

}  // namespace sumac::gpu
