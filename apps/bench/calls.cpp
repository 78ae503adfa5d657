// sumac-bench-calls: times a repeated call of the library on a 1080p frame that is already on the GPU.
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <sumac/sumac.hpp>

namespace {

using sumac::Expression;
using sumac::Image;
using sumac::Type;

constexpr sumac::Shape kFrame{1920, 1080};
constexpr int kSamples = 501;
/// A graph of this many calls hides the cost of launching it.
constexpr int kCallsInGraph = 20;

struct Case {
  const char* name;
  const char* input;
  Type input_type;
  Type output_type;
  Expression (*build)(const Image&);
};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

double median_microseconds(const std::function<void()>& call) {
  call();
  std::vector<double> samples(kSamples);
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    call();
    sample = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(samples);
  return samples[kSamples / 2];
}

/// The work as a CUDA graph replays it, so without the host.
double kernel_microseconds(const Expression& work, const Image& output, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < kCallsInGraph; ++i) sumac::evaluate_into(work, output, sumac::Stream(stream));
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph, 0));
  const double time = median_microseconds([&] {
    check(cudaGraphLaunch(replay, stream));
    check(cudaStreamSynchronize(stream));
  });
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
  return time / kCallsInGraph;
}

/// Room for any result of these cases.
std::shared_ptr<void> device_memory() {
  void* memory = nullptr;
  check(cudaMalloc(&memory, 3 * sizeof(double) * kFrame.width * kFrame.height));
  return {memory, cudaFree};
}

void time_case(const Case& one, cudaStream_t stream) {
  const sumac::Device gpu = sumac::Device::cuda();
  const std::vector<float> zeros(kFrame.width * kFrame.height);
  const Image made = sumac::evaluate(sumac::calc(one.input, {sumac::wrap(zeros.data(), kFrame)}));
  const std::shared_ptr<void> in = device_memory();
  const std::shared_ptr<void> out = device_memory();
  const Image input = sumac::wrap(in.get(), one.input_type, made.shape(), gpu, true);
  sumac::evaluate_into(made, input);
  const Image output = sumac::wrap(out.get(), one.output_type, sumac::evaluate(one.build(input)).shape(), gpu, true);

  const double fresh = median_microseconds([&] { sumac::evaluate(one.build(input)); });
  const double into = median_microseconds([&] { sumac::evaluate_into(one.build(input), output); });
  const double queued = median_microseconds([&] {
    sumac::evaluate_into(one.build(input), output, sumac::Stream(stream));
    check(cudaStreamSynchronize(stream));
  });
  const double kernels = kernel_microseconds(one.build(input), output, stream);
  fmt::print("{:<10} {:9.1f} {:9.1f} {:14.1f} {:9.1f}\n", one.name, kernels, fresh, into, queued);
}

}  // namespace

int main() {
  const char* noise = "a + index * 7919 % 251";
  const std::array cases{
      Case{"add", noise, Type::F32, Type::F32, [](const Image& a) { return a + a + a; }},
      Case{"sauvola", noise, Type::U8, Type::Bool,
           [](const Image& a) {
             return sumac::calc("a > boxmean(a, 15) * (1 + 0.2 * (boxstd(a, 15) / 128 - 1))", {a});
           }},
      Case{"sat", noise, Type::U8, Type::I64, [](const Image& a) { return sumac::sat(a); }},
      Case{"normals", "a + [x, y, 900 + sin(index)]", Type::F32, Type::F32,
           [](const Image& a) { return sumac::normals(a, {.radius = 5}); }},
  };
  try {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    fmt::print("{:<10} {:>9} {:>9} {:>14} {:>9}\n", "us", "kernels", "evaluate", "evaluate_into", "stream");
    for (const Case& one : cases) time_case(one, stream);
    check(cudaStreamDestroy(stream));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sumac-bench-calls: %s\n", error.what());
    return 1;
  }
}
