// The source of a step's kernels: a hand-written skeleton, and a line for each instruction of its programs. Planes,
// constants and sizes are arguments, so that images of another size compile nothing new; users' text never enters.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sumac/backend/gpu/device.hpp"

namespace sumac::gpu {

struct Arguments {
  /// Args of common.cuh.
  std::vector<u64> words;
  /// What its last word points to, if it does.
  Buffer overflow;
};

/// A compiled Source.
class Kernels {
 public:
  /// The arguments for a run over `shape`.
  Arguments bind(const Frame& frame, const Shape& shape) const;

  template <class Launch>
  void launch(const char* kernel, i64 blocks, const Arguments& arguments, const Launch& parameters) const {
    static_assert(sizeof(Launch) <= kMostLaunchBytes);
    module_->launch(kernel, blocks, threads_.at(kernel), arguments.words.data(), &parameters);
  }

  Device& device() const { return *device_; }

 private:
  friend class Source;

  /// Before CUDA 12.1, and before Volta, a kernel's parameters end at 4,096 bytes.
  static constexpr std::size_t kMostLaunchBytes = 1024;
  static constexpr std::size_t kMostArgsBytes = 4096 - kMostLaunchBytes;
  /// Those of Args that come before the programs' own.
  static constexpr std::size_t kFixedWords = 4;

  bool overflows() const { return (kFixedWords + words_.size()) * sizeof(u64) > kMostArgsBytes; }

  /// What a word says of a view.
  enum class Fact : u8 { StrideX, StrideY, StrideZ, Origin, FirstLayer, EndLayer, ListRows };

  Device* device_ = nullptr;
  const Module* module_ = nullptr;
  std::map<std::string, int, std::less<>> threads_;
  /// The constants and sizes, with gaps for the views.
  std::vector<u64> words_;
  std::map<std::pair<Slot, Fact>, int> view_words_;
};

class Source {
 public:
  /// `skeleton` is a file in kernels/, without its extension.
  Source(std::string skeleton, const Shape& shape);

  /// Defines `State`: one value of each fold. Its then_sample() is a cheaper then() for what a load gives.
  void add_state(std::span<const Fold> folds);
  /// Define `Load` and `Store`, whose states are those of add_state().
  void add_load(const FoldStep& step);
  void add_store(const FoldStep& step) { add_store("Store", step.store, step.folds); }
  void add_store(const char* name, const Program& store, std::span<const Fold> folds);
  /// Defines the program `name`. It assigns each of its results to that member of the state.
  void add_program(const char* name, const Program& program, std::span<const std::string> members = {});
  void add_text(const std::string& text) { body_ += text; }
  /// Defines a kernel that calls `function`, whose second parameter is a `launch`. If `blocks` is given, it gets few
  /// enough registers for a multiprocessor to hold that many.
  void add_kernel(const std::string& name, int threads, const char* launch, const std::string& function,
                  int blocks = 0);

  /// An expression for where a slot's first pixel would be.
  std::string plane(Slot slot) { return fact(slot, Kernels::Fact::Origin, "void*"); }

  Kernels compile(Device& device) const;

 private:
  void add_program(const char* name, const Program& program, const std::string& results, std::span<const Fold> stored);
  std::string expression_of(const Instruction& instruction, std::size_t number, std::span<const Fold> stored);
  std::string shifted_index(const Instruction& instruction);
  std::string add_word(u64 word, std::string_view type);
  std::string length_of(const Instruction& load, int axis);
  std::string fact(Slot slot, Kernels::Fact which, std::string_view type);

  std::string strides(Slot slot);

  std::string skeleton_;
  std::string body_;
  i64 longest_axis_;
  Kernels kernels_;
  std::map<std::pair<Slot, int>, std::string> lengths_;
};

/// The 32-bit words of add_state()'s State, and its size with padding.
int state_words(std::span<const Fold> folds);
std::size_t state_bytes(std::span<const Fold> folds);
bool rounds(std::span<const Fold> folds);

/// Whether the program needs a pixel's coordinates, and not just its raster index.
bool uses_coordinates(const Program& program);
/// How many consecutive pixels fill one 16-byte access to the program's widest plane.
int widest_run(const Program& program);
/// The same, or fewer where the program is long or a run must stay within a row.
int unrolled_run(const Program& program, const Shape& shape);

}  // namespace sumac::gpu
