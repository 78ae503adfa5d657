// Runs a graph as the program does: from readers, in bands, to consumers.
#pragma once

#include "engine/harness.hpp"

namespace sumac::test {

/// Some results, each of which is an image's channels or a list's columns.
using BuildResults = std::function<std::vector<std::vector<Value>>(Graph&, const Scope&)>;

struct Banding {
  /// Without a band or a bound on memory, it is as the engine likes.
  Limits limits = {};
  io::Reader::Access access = io::Reader::Access::Direct;
  i64 grain = 1;
  i64 phase = 0;
  int threads = 2;
  /// In place of what the limits leave for carries that grow.
  std::optional<u64> spare_bytes = {};
};

struct Streamed {
  /// The bytes of each value.
  std::vector<std::string> values;
  /// The warnings, and the error if there was one.
  std::string messages;
  Schedule schedule;
  /// How many layers the first input's reader was asked for, and how many bands were handed out.
  i64 layers_read = 0;
  i64 bands_taken = 0;
};

/// The inputs are a, b, c... The test fails if a reader is used as its access and grain forbid.
Streamed stream(Backend& backend, const std::vector<Planes>& inputs, const BuildResults& build, const Banding& banding,
                Scope scope = {});

BuildResults results_of(const std::string& expression);

}  // namespace sumac::test
