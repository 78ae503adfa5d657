#include "command.hpp"
#include "sumac/backend/cpu/backend.hpp"
#include "sumac/backend/cuda/backend.hpp"
#include "sumac/batch/job.hpp"

namespace sumac::cli {
namespace {

bool list_devices(Arguments& arguments) {
  if (!arguments.operands.empty())
    throw UsageError("devices takes no inputs; leave out '{}'", arguments.operands.front());
  std::string text = fmt::format("cpu: {} threads, {}\n", batch::available_threads(), cpu::vector_level());
  try {
    int ordinal = 0;
    for (const cuda::DeviceInfo& gpu : cuda::list_devices()) {
      text += fmt::format("cuda:{}: {}, compute capability {}.{}, {}\n", ordinal++, gpu.name, gpu.architecture / 10,
                          gpu.architecture % 10, bytes_text(static_cast<f64>(gpu.memory_bytes)));
    }
  } catch (const Error& error) {
    text += fmt::format("no GPU is usable: {}\n", error.what());
  }
  print(text);
  return true;
}

}  // namespace

Command devices_command() {
  return {{.name = "devices",
           .summary = "List the CPU and the GPUs",
           .operands = "",
           .description = "Gives the CPU's threads and vector instructions, and each GPU or why none is usable.",
           .examples = {"sumac devices"}},
          list_devices};
}

}  // namespace sumac::cli
