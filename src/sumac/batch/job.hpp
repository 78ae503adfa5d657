// All that a command line asks for. One file is a batch of one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sumac/batch/console.hpp"
#include "sumac/engine/devices.hpp"
#include "sumac/io/extent.hpp"
#include "sumac/io/zarr_output.hpp"
#include "sumac/ops/stage.hpp"

namespace sumac::batch {

using namespace ops;

struct Input {
  std::string name;
  /// Files, directories and globs, or "-" alone.
  std::vector<std::string> paths;
  /// A file that lists more paths.
  std::string files_from;
  /// Whether the files are the slices of one volume.
  bool stack = false;
  io::ReadOptions options;
};

struct OutputRequest {
  /// A file, a directory, a template with {stem}, {frame} or {slice}, or "-".
  std::string path = "-";
  /// Overrides the extension.
  const io::Format* format = nullptr;
  /// The results are text of the command's own, so the extension means nothing.
  bool plain_text = false;
};

/// What the files of several inputs pair up by.
enum class Pair : u8 { Stem, Order, Number };

struct BatchOptions {
  /// It is a batch whatever the inputs and outputs are.
  bool forced = false;
  bool recursive = false;
  Pair pair = Pair::Stem;
  io::Each each = io::Each::Nothing;
  bool skip_existing = false;
  bool fail_fast = false;
  std::optional<io::Shard> shard;
};

struct Job {
  std::vector<Stage> stages;
  /// The first input first.
  std::vector<Input> inputs;
  /// Set only where there are several inputs.
  std::optional<io::Extent> extent;
  /// Files other than images that the command has read, which it must not overwrite either.
  std::vector<std::string> other_inputs;
  std::vector<OutputRequest> outputs;
  io::Compression compression = io::Compression::Fast;
  std::optional<Shape> chunks;
  bool header = true;
  bool force = false;
  BatchOptions batch;

  DeviceRequest device;
  /// available_threads(), if not set.
  std::optional<int> threads;
  u64 max_memory = memory_limit();
  std::optional<u64> max_gpu_memory;
  bool quiet = false;
  bool time = false;
  bool explain = false;
};

/// "frame" or "slice", as in templates and columns.
inline const char* word_for(io::Each each) { return each == io::Each::Frame ? "frame" : "slice"; }

/// Spare items keep the threads busy while a slow one holds up the ordered end of a batch.
inline constexpr u64 kItemsAThread = 2;

/// How many threads a job uses unless told: one for each core that it may use, or has the time of.
int available_threads();

/// False if an item of a batch failed, here or earlier in the pipe; that has been reported. Other failures throw.
bool run_job(const Job& job);
/// The same with the caller's own devices, for the job's request.
bool run_job(const Job& job, Devices& devices, Console& console);

}  // namespace sumac::batch
