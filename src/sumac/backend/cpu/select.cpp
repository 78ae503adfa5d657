// Selection: each test is evaluated once a pixel into a plane of bits in raster order, neighbours are that plane
// shifted, and the indices are read from the bits that remain.
#include <algorithm>
#include <climits>
#include <numeric>
#include <optional>

#include "sumac/backend/cpu/kernels/bits.hpp"
#include "sumac/backend/cpu/machine.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cpu/steps.hpp"
#include "sumac/backend/cpu/tuning.hpp"

namespace sumac::cpu {
namespace {

constexpr i64 kChunkWords = kTaskPixels / kWordBits;
constexpr u64 kAllBits = ~u64{0};
using Chunk = std::array<u64, kChunkWords>;

/// One bit a pixel, with a spare word at each end for shifted reads. Bits past the last pixel mean nothing.
class BitPlane {
 public:
  BitPlane() = default;
  explicit BitPlane(i64 words) : memory_(Buffer::allocate((words + 2) * sizeof(u64))) {
    data()[-1] = data()[words] = 0;
  }

  u64* data() const { return memory_.as<u64>() + 1; }

 private:
  Buffer memory_;
};

void set_bits(u64* words, i64 begin, i64 end) {
  while (begin < end) {
    const i64 count = std::min(end - begin, kWordBits - begin % kWordBits);
    words[begin / kWordBits] |= kAllBits >> (kWordBits - count) << (begin % kWordBits);
    begin += count;
  }
}

/// A step's tests. One that ends by comparing with a number gives its samples instead, and that is done while packing.
struct Tests {
  explicit Tests(const Program& program) : routine(without_thresholds(program)) {}

  Program without_thresholds(Program program) {
    for (int& result : program.results) {
      const Instruction& last = program.code[result];
      auto& threshold = thresholds.emplace_back();
      if (last.kind != Instruction::Kind::Scalar || (last.op != Op::Less && last.op != Op::LessEqual)) continue;
      const bool above = program.code[last.operands[0]].kind == Instruction::Kind::Constant;
      const Instruction& limit = program.code[last.operands[above ? 0 : 1]];
      if (limit.kind != Instruction::Kind::Constant || limit.type != DType::F32) continue;
      threshold = Threshold{static_cast<f32>(limit.constant), above, last.op == Op::LessEqual};
      result = last.operands[above ? 1 : 0];
    }
    return program;
  }

  std::vector<std::optional<Threshold>> thresholds;
  Routine routine;
};

/// The band and its margins are taken for an image of their own, whose first and last layers are then left out.
class Selection {
 public:
  Selection(const SelectStep& step, const Tests& tests, Frame& frame)
      : step_(step),
        frame_(frame),
        tested_(step.shape.pixels_in(widened(frame.band, step.margin(), step.shape.layers()))),
        words_(divide_up(tested_.count, kWordBits)) {
    const std::vector<BitPlane> passed = scratch_ = evaluate(tests);
    for (const BitOp& line : step.logic) {
      if (line.kind == BitOp::Kind::Test) {
        planes_.push_back(passed[line.a]);
      } else if (line.kind == BitOp::Kind::AnyNeighbour) {
        planes_.push_back(any_neighbour(passed[line.a], line.neighbourhood));
      } else {
        planes_.emplace_back();
      }
    }
  }

  void write() const {
    std::vector<i64> starts(divide_up(words_, kChunkWords) + 1);
    for_each_match(
        [&](i64 first, const u64* bits, i64 words) { starts[first / kChunkWords + 1] = kernels_.count(bits, words); });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    if (step_.counts) {
      const Buffer& count = frame_.carried([] {
        Buffer zero = Buffer::allocate(sizeof(i64));
        *zero.as<i64>() = 0;
        return zero;
      });
      *count.as<i64>() += starts.back();
      frame_.slots[step_.result] = View::list(count);
      return;
    }

    frame_.slots[step_.result] = View::list(Buffer::allocate(starts.back() * sizeof(i64)));
    i64* const indices = frame_.slots[step_.result].memory.as<i64>();
    const bool streams = starts.back() * i64{sizeof(i64)} >= kStreamingBytes;
    for_each_match([&](i64 first, const u64* bits, i64 words) {
      kernels_.list(indices + starts[first / kChunkWords], bits, words, tested_.first + first * kWordBits, streams);
    });
  }

 private:
  std::vector<BitPlane> evaluate(const Tests& tests) const {
    std::vector<BitPlane> passed(tests.thresholds.size());
    std::ranges::generate(passed, [&] { return BitPlane(words_); });
    parallel_ranges(tested_.count, kTaskPixels, [&](i64 begin, i64 end) {
      Machine machine(tests.routine, step_.shape, frame_);
      for (i64 first = begin; first < end; first += tests.routine.strip) {
        const i64 count = std::min(tests.routine.strip, end - first);
        machine.run(tested_.first + first, count);
        for (std::size_t test = 0; test < passed.size(); ++test) {
          u64* const out = passed[test].data() + first / kWordBits;
          if (const auto& threshold = tests.thresholds[test]) {
            kernels_.compare(out, reinterpret_cast<const f32*>(machine.result(test)), count, *threshold);
          } else {
            kernels_.pack(out, machine.result(test), count);
          }
        }
      }
    });
    return passed;
  }

  /// A neighbourhood is built an axis at a time: the neighbours so far, and those beside some of the pixels so far.
  BitPlane any_neighbour(const BitPlane& centre, const Neighbourhood& neighbourhood) {
    const auto extend = [&](int axis, const BitPlane* so_far, std::initializer_list<const BitPlane*> beside) {
      const BitPlane out = scratch_.emplace_back(words_);
      for_each_chunk([&](i64 first, i64 words) {
        std::fill_n(out.data() + first, words, 0);
        if (so_far != nullptr) std::copy_n(so_far->data() + first, words, out.data() + first);
        for (const int direction : {-1, 1}) {
          add_beside(out, first, words, beside, axis, direction, neighbourhood.periodic[axis]);
        }
      });
      return out;
    };
    const int connectivity = neighbourhood.connectivity;
    const BitPlane two = extend(0, nullptr, {&centre});
    if (connectivity == 4) return extend(1, &two, {&centre});
    if (connectivity == 8) return extend(1, &two, {&centre, &two});
    if (connectivity == 6) {
      const BitPlane four = extend(1, &two, {&centre});
      return extend(2, &four, {&centre});
    }
    const BitPlane eight = extend(1, &two, {&centre, &two});
    const BitPlane in_next_slice = connectivity == 18 ? extend(1, &two, {&centre}) : eight;
    return extend(2, &eight, {&centre, &in_next_slice});
  }

  /// Sets the bits in a chunk of `out` whose pixel has a neighbour, in `direction` on `axis`, that is set in a source.
  void add_beside(const BitPlane& out, i64 first, i64 words, std::initializer_list<const BitPlane*> sources, int axis,
                  int direction, bool periodic) const {
    const Shape& shape = step_.shape;
    const i64 stride = Triple{1, shape.width, shape.width * shape.height}[axis];
    const i64 length = axis == shape.layer_axis() ? tested_.count / stride : shape[axis];
    Chunk keep;
    const auto merge = [&](i64 offset) {
      const auto shift = static_cast<int>(offset & (kWordBits - 1));
      const i64 moved = (offset - shift) / kWordBits;
      const i64 begin = std::max(first, -1 - moved);
      const i64 end = std::min(first + words, words_ - moved);
      if (begin >= end) return;
      for (const BitPlane* source : sources) {
        kernels_.merge(out.data() + begin, source->data() + begin + moved, shift, &keep[begin - first], end - begin);
      }
    };

    // The pixels at the edge that this direction faces.
    std::fill_n(keep.begin(), words, length == 1 ? kAllBits : 0);
    const i64 period = stride * length;
    const i64 bits = words * kWordBits;
    const i64 first_edge = (direction > 0 ? period - stride : 0) - first * kWordBits % period;
    for (i64 edge = first_edge; length > 1 && edge < bits; edge += period) {
      set_bits(keep.data(), std::max<i64>(edge, 0), std::min(edge + stride, bits));
    }
    if (periodic) merge(-direction * (period - stride));
    for (i64 i = 0; i < words; ++i) keep[i] = ~keep[i];
    merge(direction * stride);
  }

  template <class Function>
  void for_each_chunk(Function function) const {
    parallel_ranges(words_, kChunkGrain, [&](i64 begin, i64 end) {
      for (i64 first = begin; first < end; first += kChunkWords) function(first, std::min(kChunkWords, end - first));
    });
  }

  /// Calls `function(first word, bits, words)` with the result of the logic in each chunk.
  template <class Function>
  void for_each_match(Function function) const {
    for_each_chunk([&](i64 first, i64 words) {
      const Buffer lines = Buffer::allocate(step_.logic.size() * sizeof(Chunk));
      u64* out = nullptr;
      for (std::size_t index = 0; index < step_.logic.size(); ++index) {
        const BitOp& line = step_.logic[index];
        const auto operand = [&](int which) -> const Chunk& { return lines.as<Chunk>()[which]; };
        out = lines.as<Chunk>()[index].data();
        switch (line.kind) {
          case BitOp::Kind::And: std::ranges::transform(operand(line.a), operand(line.b), out, std::bit_and{}); break;
          case BitOp::Kind::Or: std::ranges::transform(operand(line.a), operand(line.b), out, std::bit_or{}); break;
          case BitOp::Kind::Not: std::ranges::transform(operand(line.a), out, std::bit_not{}); break;
          default: std::fill(std::copy_n(planes_[index].data() + first, words, out), out + kChunkWords, 0);
        }
      }
      const Band own = step_.shape.pixels_in(frame_.band);
      const i64 start = tested_.first + first * kWordBits;
      if (start < own.first || start + words * kWordBits > own.end()) {
        Chunk keep{};
        set_bits(keep.data(), std::max<i64>(own.first - start, 0), std::min(own.end() - start, words * kWordBits));
        std::transform(out, out + words, keep.begin(), out, std::bit_and{});
      }
      function(first, out, words);
    });
  }

  /// Work on bits is so light that a task takes several chunks.
  static constexpr i64 kChunkGrain = 4 * kChunkWords;

  const SelectStep& step_;
  Frame& frame_;
  BitKernels kernels_ = bit_kernels();
  Band tested_;
  i64 words_;
  /// For each line of the logic that reads a test.
  std::vector<BitPlane> planes_;
  /// If these were freed sooner, the pool would unmap them to make room for the list, and map them again next time.
  std::vector<BitPlane> scratch_;
};

}  // namespace

Task task_for(const SelectStep& step) {
  // A neighbourhood takes up to four planes of bits.
  const auto neighbourhoods = std::ranges::count(step.logic, BitOp::Kind::AnyNeighbour, &BitOp::kind);
  const auto planes = static_cast<f64>(std::ssize(step.tests.results) + 4 * neighbourhoods);
  return {.run = [&step, tests = Tests(step.tests)](Frame& frame) { Selection(step, tests, frame).write(); },
          .liked_layers = 2 * kTileToMargin * step.margin(),
          .pixel_bytes = planes / CHAR_BIT};
}

}  // namespace sumac::cpu
