// sumac-bench: times the work of each command on data that is already on the device, against the memory floor.
#include <tbb/global_control.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <optional>

#include "measure.hpp"
#include "sumac/backend/cpu/backend.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/backend/cuda/backend.hpp"

namespace sumac::bench {
namespace {

struct Options {
  std::string device = "cpu";
  std::vector<std::string> cases;
  std::vector<i64> size;
  int threads = 0;
  bool json = false;
  MeasureOptions measuring;
};

void print(const std::string& name, const Shape& shape, const Measurement& measurement, f64 floor_ms, bool json) {
  const f64 share = floor_ms / measurement.ms;
  if (json) {
    fmt::print(R"({{"case": "{}", "size": "{}", "ms": {:.4f}, "floor_ms": {:.4f}, "share": {:.4f})", name,
               to_string(shape), measurement.ms, floor_ms, share);
    for (const auto& [baseline, ms] : measurement.baselines) fmt::print(R"(, "{}_ms": {:.4f})", baseline, ms);
    fmt::print("}}\n");
  } else {
    fmt::print("{:<18} {:>12} {:9.3f} {:9.3f} {:6.2f}", name, to_string(shape), measurement.ms, floor_ms, share);
    for (const auto& [baseline, ms] : measurement.baselines) fmt::print("  {} {:.3f} ms", baseline, ms);
    fmt::print("\n");
  }
  std::fflush(stdout);
}

/// A case that fails is named, and the others still run.
int run(const Options& options, const std::vector<Case>& cases) {
  std::optional<tbb::global_control> limit;
  if (options.threads > 0) limit.emplace(tbb::global_control::max_allowed_parallelism, options.threads);
  const bool gpu = options.device == "cuda";
  const std::unique_ptr<Backend> backend = gpu ? cuda::make_backend(0) : cpu::make_backend();

  const f64 bytes_per_ms = copy_bytes_per_ms(*backend);
  fmt::print(
      stderr, "{}; copies at {:.1f} GB/s{}\n",
      gpu ? cuda::list_devices()[0].name : fmt::format("{} threads, {}", cpu::thread_count(), cpu::vector_level()),
      bytes_per_ms / 1e6, gpu ? "" : fmt::format(", writes at {:.1f} GB/s", fill_bytes_per_ms(*backend) / 1e6));
  if (!options.json) fmt::print("{:<18} {:>12} {:>9} {:>9} {:>6}\n", "case", "size", "ms", "floor_ms", "share");

  int status = 0;
  for (const Case& benchmark : cases) {
    if (!options.cases.empty() && std::ranges::count(options.cases, benchmark.name) == 0) continue;
    Shape shape = gpu ? benchmark.on_gpu : benchmark.on_cpu;
    if (const auto& size = options.size; !size.empty()) shape = {size[0], size[1], size.size() > 2 ? size[2] : 1};
    try {
      const Measurement measurement = measure(benchmark, shape, *backend, options.measuring);
      print(benchmark.name, shape, measurement, measurement.bytes / bytes_per_ms, options.json);
    } catch (const Error& error) {
      fmt::print(stderr, "sumac-bench: {}: {}\n", benchmark.name, error.what());
      status = 1;
    }
  }
  return status;
}

/// The lengths in WxH or WxHxD.
std::vector<i64> parse_size(const std::string& text) {
  std::vector<i64> lengths;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, 'x');) {
    const bool whole = !part.empty() && part.size() < 10 && part.find_first_not_of("0123456789") == std::string::npos;
    lengths.push_back(whole ? std::stol(part) : 0);
  }
  f64 pixels = 1;
  for (const i64 length : lengths) pixels *= static_cast<f64>(length);
  if (lengths.size() < 2 || lengths.size() > 3 || pixels == 0 || pixels > 0x1p40) {
    throw CLI::ValidationError("--size", "expected WxH or WxHxD, such as 1920x1080");
  }
  return lengths;
}

int parse_and_run(int argc, char** argv) {
  const std::vector<Case> cases = all_cases();
  std::vector<std::string> names(cases.size());
  std::ranges::transform(cases, names.begin(), &Case::name);

  Options options;
  CLI::App app("Times sumac's kernels. The floor is the time that copying a case's inputs and outputs would take.");
  app.add_option("CASE", options.cases, "The cases to run; by default all")->check(CLI::IsMember(names));
  app.add_option("--device", options.device, "Where to run")->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--threads", options.threads, "CPU threads; by default all")->check(CLI::PositiveNumber);
  app.add_option_function<std::string>(
      "--size", [&](const std::string& text) { options.size = parse_size(text); },
      "WxH[xD], in place of each case's own");
  app.add_flag("--json", options.json, "Print one JSON object a line");
  app.add_flag("--baselines", options.measuring.baselines, "On a GPU, also time Thrust's and NPP's tables");
  app.add_flag("--explain", options.measuring.explain, "Print each case's plan");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return run(options, cases);
}

}  // namespace
}  // namespace sumac::bench

int main(int argc, char** argv) {
  try {
    return sumac::bench::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sumac-bench: %s\n", error.what());
    return 1;
  }
}
