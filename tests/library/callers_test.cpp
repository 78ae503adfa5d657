// What a calling program brings: its strides, its stream, and calls that repeat.
#include <atomic>
#include <thread>

#include "library/callers_memory.hpp"
#include "library/helpers.hpp"

namespace sumac::test {
namespace {

/// Where each sample of a dense image lies under the strides.
std::vector<std::int64_t> places_of(const Shape& shape, const Strides& strides, std::int64_t first) {
  std::vector<std::int64_t> places;
  for (std::int64_t c = 0; c < shape.channels; ++c) {
    for (std::int64_t z = 0; z < shape.depth; ++z) {
      for (std::int64_t y = 0; y < shape.height; ++y) {
        for (std::int64_t x = 0; x < shape.width; ++x)
          places.push_back(first + x * strides.x + y * strides.y + z * strides.z + c * strides.channel);
      }
    }
  }
  return places;
}

TEST_CASE("Strided memory is read and written as its dense copy would be", "[device]") {
  const Shape shape{37, 9, 3, 2};
  const Floats memory = pattern(4000);
  // Interleaved; with padded rows; upside down; transposed.
  const std::vector<std::pair<Strides, std::int64_t>> layouts = {
      {Strides::interleaved(shape), 0}, {{1, 50, 500, 1700}, 3}, {{1, -37, 333, 999}, 8 * 37}, {{54, 6, 2, 1}, 1}};
  for (const Device device : devices()) {
    for (const auto& [strides, first] : layouts) {
      const std::vector<std::int64_t> places = places_of(shape, strides, first);
      Floats dense(places.size());
      std::ranges::transform(places, dense.begin(), [&](std::int64_t place) { return memory[place]; });
      CallersMemory in(device, memory);
      for (const char* text : {"a", "a * 2 + shift(a, -1, 1)", "boxmax(a, 2)", "sat(a % 4)"}) {
        INFO(text << " with rows " << strides.y << " apart");
        const Floats results = samples_of(convert(calc(text, {wrap(dense.data(), shape)}), Type::F32));
        const Expression strided = calc(text, {wrap(in.data() + first, shape, strides, device)});
        CHECK((samples_of(convert(strided, Type::F32)) == results));

        CallersMemory out(device, memory);
        evaluate_into(strided, wrap(out.data() + first, shape, strides, device));
        Floats expected = memory;
        for (std::size_t i = 0; i < places.size(); ++i) expected[places[i]] = results[i];
        CHECK((out.samples() == expected));
      }
    }
  }
}

TEST_CASE("A stride of zero repeats an input, and is refused for an output", "[device]") {
  for (const Device device : devices()) {
    CallersMemory row(device, Floats{1, 2, 3});
    const Image rows = wrap(row.data(), {3, 2}, {1, 0, 0, 0}, device);
    CHECK(samples_of(rows + 1) == Floats{2, 3, 4, 2, 3, 4});
    CHECK_THROWS_WITH(evaluate_into(0, rows), mentions("overlap"));
  }
}

TEST_CASE("Calls that differ only a little are not taken for one another", "[device]") {
  for (const Device device : devices()) {
    CallersMemory first(device, Floats{1, 5, 2, 8});
    CallersMemory second(device, Floats{9, 7, 4, 3});
    const Image a = first.wrapped({4});
    const Image b = second.wrapped({4});
    CHECK(samples_of(a - b) == Floats{-8, -2, -2, 5});
    CHECK(samples_of(b - a) == Floats{8, 2, 2, -5});
    CHECK(samples_of(calc("a - b", {a, a})) == Floats(4, 0));
    CHECK(samples_of(a * 2) == Floats{2, 10, 4, 16});
    CHECK(samples_of(a * 3) == Floats{3, 15, 6, 24});
    CHECK(samples_of(boxmax(a, 1)) == Floats{5, 5, 8, 8});
    CHECK(samples_of(boxmax(a, 2)) == Floats{5, 8, 8, 8});
    CHECK(samples_of(scan(a, {.op = Op::Max})) == Floats{1, 5, 5, 8});
    CHECK(samples_of(scan(a, {.op = Op::Max, .init = 3})) == Floats{3, 5, 5, 8});
    CHECK(samples_of(scan(first.wrapped({2, 2}), {.op = Op::Max})) == Floats{1, 5, 2, 8});
  }
}

TEST_CASE("A stream takes only images that are on its GPU") {
  Floats samples(4);
  const Image image = wrap(samples.data(), {4});
  CHECK_THROWS_WITH(evaluate_into(image + 1, image, Stream(nullptr)), mentions("on one GPU"));
}

#ifdef SUMAC_HAS_CUDA
TEST_CASE("Work on the caller's stream is queued in its order, and can be captured", "[device]") {
  if (!has_gpu()) return;
  const Shape shape{300, 200};
  const Floats samples = pattern(shape.width * shape.height);
  const char* text = GENERATE("a + 1", "a - boxmax(a, 40)", "sat(a) - mean(a)");
  CallersMemory late(Device::cuda(), samples);
  CallersMemory in(Device::cuda(), Floats(samples.size()));
  CallersMemory out(Device::cuda(), Floats(samples.size()));
  const Floats expected = samples_of(convert(calc(text, {late.wrapped(shape)}), Type::F32));
  const Expression work = calc(text, {in.wrapped(shape)});
  const Image output = out.wrapped(shape);
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  evaluate_into(work, output, Stream(stream));
  REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);

  // The stream stands still until the call has returned, or for long enough to show that the call waited.
  std::atomic<bool> returned = false;
  const cudaHostFn_t hold = [](void* flag) {
    for (int i = 0; i < 2000 && !*static_cast<std::atomic<bool>*>(flag); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  const std::size_t bytes = samples.size() * sizeof(float);
  REQUIRE(cudaLaunchHostFunc(stream, hold, &returned) == cudaSuccess);
  REQUIRE(cudaMemcpyAsync(in.data(), late.data(), bytes, cudaMemcpyDefault, stream) == cudaSuccess);
  evaluate_into(work, output, Stream(stream));
  CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
  returned = true;
  REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
  CHECK((out.samples() == expected));

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  evaluate_into(work, output, Stream(stream));
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph, 0) == cudaSuccess);
  for (int time = 0; time < 2; ++time) {
    REQUIRE(cudaMemsetAsync(out.data(), 0, bytes, stream) == cudaSuccess);
    REQUIRE(cudaGraphLaunch(replay, stream) == cudaSuccess);
    REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
    CHECK((out.samples() == expected));
  }
  CHECK(cudaGraphExecDestroy(replay) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
}
#endif

}  // namespace
}  // namespace sumac::test
