#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "baselines.hpp"
#include "sumac/backend/cpu/kernels/strips.hpp"
#include "sumac/backend/cpu/parallel.hpp"
#include "sumac/engine/explain.hpp"
#include "sumac/engine/run.hpp"

namespace sumac::bench {
namespace {

constexpr int kFewestSamples = 3;
constexpr int kMostSamples = 31;
constexpr f64 kEnoughMs = 400;
/// A GPU's runs are queued back to back, so that the wait for the last is a small part of the time.
constexpr int kGpuRunsPerSample = 5;

bool is_gpu(const Backend& backend) { return backend.name() != "cpu"; }

/// Some processors write lines of zeros twice as fast as any others.
Buffer random_bytes(Backend& backend, i64 bytes) {
  return backend.upload(make_image(Data::Uniform, {bytes / i64{sizeof(f32)}}, 0).planes.front());
}

std::vector<Image> inputs_of(const Case& benchmark, const Shape& shape, Backend& backend) {
  std::vector<Image> images;
  images.reserve(benchmark.inputs.size());
  for (const Data data : benchmark.inputs) images.push_back(make_image(data, shape, images.size() + 1));
  if (!benchmark.prepare) return images;
  Graph graph;
  std::vector<Channels> inputs;
  std::vector<Buffer> planes;
  for (const Image& image : std::exchange(images, {})) {
    inputs.push_back(graph.input(image.info));
    planes.push_back(backend.upload(image.planes.front()));
  }
  const std::vector<Value> outputs = benchmark.prepare(inputs);
  for (const Buffer& plane : run_in_memory(Executable(graph, outputs, backend), Source::of(planes), {}))
    images.push_back(
        {{"prepared data", shape, outputs[images.size()].type(), {"Y"}, {}, {}}, {backend.download(plane)}});
  return images;
}

f64 median_ms(Backend& backend, const std::function<void()>& run) {
  const int runs = is_gpu(backend) ? kGpuRunsPerSample : 1;
  run();
  backend.finish();
  std::vector<f64> samples;
  for (f64 spent = 0; samples.size() < kFewestSamples || (samples.size() < kMostSamples && spent < kEnoughMs);) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < runs; ++i) run();
    backend.finish();
    const f64 ms = std::chrono::duration<f64, std::milli>(std::chrono::steady_clock::now() - start).count();
    samples.push_back(ms / runs);
    spent += ms;
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

#ifdef SUMAC_GPU_BASELINES
void time_table_baselines(Backend& backend, const Buffer& samples, Outcome outcome, Measurement& measurement) {
  const Allocate allocate = [&](std::size_t bytes) { return backend.allocate(bytes); };
  Plane& table = outcome.out[0];
  const auto thrust = [&] { return thrust_table(samples, outcome.shape, table.type, allocate); };
  table.samples = backend.download(thrust());
  if (!is_table(outcome)) throw Error("Thrust's table is wrong");
  measurement.baselines.emplace_back("thrust", median_ms(backend, thrust));

  if (table.type != DType::U32) return;
  const auto npp = [&] { return npp_table(samples, outcome.shape, allocate); };
  const Plane padded{npp(), DType::U32};
  if (padded.size() == 0) return;
  const Buffer last = backend.download(padded.samples.slice(padded.samples.size() - sizeof(u32), sizeof(u32)));
  if (*last.as<u32>() == table[table.size() - 1]) {
    measurement.baselines.emplace_back("npp", median_ms(backend, npp));
  } else {
    fmt::print(stderr, "sumac-bench: NPP's table does not end in the total, so it is left out\n");
  }
}
#endif

}  // namespace

f64 copy_bytes_per_ms(Backend& backend) {
  const i64 bytes = is_gpu(backend) ? 1 << 30 : 1 << 28;
  const Buffer from = random_bytes(backend, bytes);
  const Buffer to = backend.zeros(bytes);
  const auto rate = [&](const std::function<void()>& copy) {
    return 2 * static_cast<f64>(bytes) / median_ms(backend, copy);
  };
#ifdef SUMAC_GPU_BASELINES
  if (is_gpu(backend)) return rate([&] { copy_on_gpu(to, from); });
#endif
  // Which of the two is faster depends on the processor and the C library.
  const auto rate_of = [&](auto copy) {
    return rate([&] {
      cpu::parallel_ranges(bytes, bytes / cpu::thread_count(), [&](i64 begin, i64 end) {
        copy(to.data() + begin, from.data() + begin, end - begin);
        cpu::finish_streaming();
      });
    });
  };
  return std::max(rate_of(std::memcpy), rate_of(cpu::stream_bytes));
}

f64 fill_bytes_per_ms(Backend& backend) {
  constexpr i64 kBytes = 1 << 28;
  constexpr i64 kPatternBytes = 1 << 14;
  const Buffer pattern = random_bytes(backend, kPatternBytes);
  const Buffer to = backend.zeros(kBytes);
  return kBytes / median_ms(backend, [&] {
           cpu::parallel_ranges(kBytes, kPatternBytes, [&](i64 begin, i64 end) {
             for (i64 at = begin; at < end; at += kPatternBytes)
               cpu::stream_bytes(to.data() + at, pattern.data(), kPatternBytes);
             cpu::finish_streaming();
           });
         });
}

Measurement measure(const Case& benchmark, const Shape& shape, Backend& backend, const MeasureOptions& options) {
  Graph graph;
  Outcome outcome{shape, {}, {}};
  std::vector<Channels> inputs;
  std::vector<Buffer> planes;
  for (const Image& image : inputs_of(benchmark, shape, backend)) {
    inputs.push_back(graph.input(image.info));
    for (const Buffer& plane : image.planes) {
      outcome.in.push_back({plane, image.info.dtype});
      planes.push_back(backend.upload(plane));
    }
  }
  const std::vector<Value> outputs = benchmark.build(inputs);
  const Executable executable(graph, outputs, backend);
  if (options.explain) fmt::print(stderr, "{}", explain(executable.plan(), executable.in_memory()));

  const Source source = Source::of(planes);
  const RunOptions checked{graph.checks(), [](const std::string& /*remark*/) {}};
  for (const Buffer& result : run_in_memory(executable, source, checked)) {
    outcome.out.push_back({backend.download(result), outputs[outcome.out.size()].type()});
  }
  if (!benchmark.check(outcome)) throw Error("the result is wrong");

  Measurement measurement;
  for (const auto* side : {&outcome.in, &outcome.out}) {
    for (const Plane& plane : *side) measurement.bytes += static_cast<f64>(plane.samples.size());
  }
  measurement.ms = median_ms(backend, [&] { run_in_memory(executable, source, checked); });
#ifdef SUMAC_GPU_BASELINES
  // The baselines count pixels in 32 bits.
  if (options.baselines && is_gpu(backend) && benchmark.plain_table && !shape.is_volume() && shape.pixels() < 1 << 30) {
    time_table_baselines(backend, planes[0], outcome, measurement);
  }
#endif
  return measurement;
}

}  // namespace sumac::bench
