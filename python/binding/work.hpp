// Does a job on the caller's arrays, where they are.
#pragma once

#include "job.hpp"

namespace sumac::python {

struct Setting {
  /// Where the arrays are, and so where the results go.
  v1::Device home;
  /// Where to compute.
  v1::Device device;
  /// On a GPU: the cudaStream_t whose work so far has made the arrays.
  void* stream = nullptr;
  /// If not, it returns as soon as the work is queued there, and so gives no warnings for an image.
  bool waits = true;
  Warn warn;
};

/// While it lives, this thread's work and what it frees follow the caller's stream.
class Visit {
 public:
  /// Throws UsageError unless the inputs are at home.
  Visit(const Setting& setting, std::span<const Array> inputs);

 private:
  std::shared_ptr<void> context_;
  std::shared_ptr<void> stream_;
};

/// How many images the arrays hold. Throws UsageError if they disagree.
i64 images_in(std::span<const Array> arrays);

void fill(const Job& job, std::span<const Array> inputs, const Array& output, const Setting& setting);

/// Gives dense memory at home for one column of the list of that number.
using NewColumn = std::function<Buffer(std::size_t list, const std::string& name, DType type, i64 rows)>;
/// With `numbered`, each list starts with the column `image`.
void make_lists(const Job& job, std::span<const Array> inputs, bool numbered, const NewColumn& new_column,
                const Setting& setting);

/// For an array library that cannot lend its own. Any stream may use it.
Buffer new_memory(std::size_t bytes, v1::Device device);

}  // namespace sumac::python
