// What a job does when its GPU is missing, slow, full or broken. A second CPU back end plays the GPU.
#include "sumac/engine/devices.hpp"

#include <cstdio>

#include "cli/shell.hpp"
#include "sumac/backend/cpu/backend.hpp"
#include "sumac/batch/job.hpp"
#include "sumac/ops/shared_options.hpp"

namespace sumac::test {
namespace {

using Choice = DeviceRequest::Choice;

struct Trial {
  std::vector<std::string> warnings;
  Devices devices;

  explicit Trial(Choice choice, bool has_gpu = true, f64 f64_rate = 1e13)
      : devices({choice, 0},
                {[has_gpu](int) { return has_gpu ? cpu::make_backend() : throw Error("no driver"); },
                 [=](int) { return has_gpu ? f64_rate : throw Error("no driver"); }},
                [this](const std::string& warning) { warnings.push_back(warning); }) {
    devices.start_gpu();
  }

  /// Where an item was tried, if the GPU fails so the first `failures` times.
  template <class Failure = DeviceMemoryError>
  std::string attempts(int failures) {
    std::string places;
    devices.run([&](Backend& backend) {
      const bool on_gpu = &backend != &devices.cpu();
      places += on_gpu ? 'G' : 'C';
      if (on_gpu && failures-- > 0) throw Failure("the GPU is full");
    });
    return places;
  }
};

TEST_CASE("auto leaves a full GPU for good, with one warning") {
  Trial trial(Choice::Auto);
  CHECK(trial.attempts(0) == "G");
  CHECK(trial.attempts(1) == "GG");
  CHECK(trial.warnings.empty());
  CHECK(trial.attempts(2) == "GGC");
  CHECK(trial.attempts(0) == "C");
  REQUIRE(trial.warnings.size() == 1);
  CHECK_THAT(trial.warnings.front(), mentions("the GPU is full") && mentions("CPU"));
}

TEST_CASE("auto leaves the GPU for any failure but that of an input or output") {
  CHECK(Trial(Choice::Auto).attempts<DeviceError>(1) == "GC");
  CHECK(Trial(Choice::Auto).attempts<MemoryLimitError>(1) == "GC");
  CHECK(Trial(Choice::Auto).attempts<std::logic_error>(1) == "GC");
  Trial trial(Choice::Auto);
  CHECK_THROWS_AS(trial.attempts<Error>(1), Error);
  CHECK(trial.attempts(0) == "G");
}

TEST_CASE("auto does without a GPU in silence") {
  Trial trial(Choice::Auto, false);
  CHECK(trial.attempts(0) == "C");
  CHECK(trial.warnings.empty());
}

TEST_CASE("a GPU that was asked for is never replaced") {
  Trial full(Choice::Cuda);
  CHECK_THROWS_AS(full.attempts(2), DeviceError);
  CHECK_THROWS_WITH(full.attempts<DeviceError>(1), mentions("--device cpu"));
  CHECK(full.attempts(0) == "G");
  CHECK_THROWS_WITH(Trial(Choice::Cuda, false).attempts(0), mentions("no driver"));
}

Estimate estimate_for(const std::string& expression, DType type, f64 cores) {
  Graph graph;
  Scope scope;
  scope.inputs["a"] = graph.input({"a.npy", {4000, 4000}, type, {"Y"}, {}, {}});
  return estimate(make_plan(graph, Expression(expression).build(graph, scope).values, {}), 100, cores);
}

TEST_CASE("auto weighs the card's rate for f64, and the cores at hand") {
  const auto takes_gpu = [](DType type, f64 cores, f64 f64_rate) {
    const Trial trial(Choice::Auto, true, f64_rate);
    return trial.devices.prefers_gpu(trial.devices.for_this_gpu(estimate_for("sin(a) * exp(a)", type, cores)));
  };
  CHECK(takes_gpu(DType::F64, 8, 1e13));
  CHECK_FALSE(takes_gpu(DType::F64, 8, 1e10));
  CHECK(takes_gpu(DType::F32, 8, 1e10));
  CHECK(takes_gpu(DType::F64, 1.5, 1e10));
}

/// It works for so many calls, and fails from then on, as CUDA does.
class FailingGpu final : public Backend {
 public:
  explicit FailingGpu(std::atomic<i64>& calls_left) : calls_left_(calls_left) {}

  std::string name() const override { return "cuda:0"; }
  bool is_host() const override { return false; }
  u64 free_bytes() override { return 8 << 20; }
  Buffer allocate(std::size_t bytes) override { return working().allocate(bytes); }
  Buffer zeros(std::size_t bytes) override { return working().zeros(bytes); }
  void copy(const Buffer& to, const Buffer& from) override { working().copy(to, from); }
  void upload_into(const Buffer& to, const Buffer& host) override { working().upload_into(to, host); }
  Buffer download(const Buffer& device) override { return working().download(device); }
  Buffer sequence(i64 first, i64 count) override { return working().sequence(first, count); }
  void finish() override { working().finish(); }
  Task prepare(const Step& step) override { return working().prepare(step); }

 private:
  Backend& working() { return --calls_left_ >= 0 ? *cpu_ : throw DeviceError("the GPU fell off the bus"); }

  std::atomic<i64>& calls_left_;
  std::unique_ptr<Backend> cpu_ = cpu::make_backend();
};

struct Route {
  const char* command;
  const char* expression;
  /// A file or folder; with a leading '|', through a pipe.
  std::string input;
  std::string output;
};

/// Runs it with --device auto and the GPU started, and gives the devices that were used.
std::string run_on_failing_gpu(const std::string& folder, const Route& route, std::atomic<i64>& calls_left,
                               u64 max_memory = u64{1} << 32U) {
  std::vector<std::shared_ptr<FILE>> pipes;
  const auto path_of = [&](const std::string& name, const char* redirection, const char* mode) {
    if (!name.starts_with('|')) return folder + name;
    pipes.emplace_back(popen(fmt::format("cat {} '{}{}'", redirection, folder, name.substr(1)).c_str(), mode), pclose);
    return fmt::format("/dev/fd/{}", fileno(pipes.back().get()));
  };
  ops::OptionValues values(ops::operation_named(route.command));
  values.set({&ops::kScript, std::string(route.expression)});
  batch::Job job;
  job.stages = {ops::make_stage(values)};
  job.inputs = {{"a", {path_of(route.input, "<", "re")}, {}, false, {}}};
  job.outputs = {{path_of(route.output, ">", "we"), &io::format_of_output(route.output)}};
  job.max_memory = max_memory;
  batch::Console console(true);
  Devices devices(job.device, {[&](int) { return std::make_unique<FailingGpu>(calls_left); }, [](int) { return 1e13; }},
                  console.warner());
  devices.start_gpu();
  CHECK(batch::run_job(job, devices, console));
  return devices.used();
}

TEST_CASE("whenever the GPU fails, the CPU gives the whole result, through pipes too") {
  const Shell sh;
  const std::string folder = sh.ok("printf %s $PWD/");
  sh.ok(
      "sumac calc 'index % 1001' --size 600x1000 --dtype f64 -o a.npy; mkdir in; for i in 1 2 3 4 5; do sumac calc \"x "
      "+ $i\" --size 9x9 -o in/$i.npy; done");
  const std::vector<Route> routes = {{"calc", "a + 1", "a.npy", "o.npy"},  {"calc", "a + 1", "|a.npy", "|o.npy"},
                                     {"mask", "a < 2", "a.npy", "|o.csv"}, {"calc", "max(a)", "|a.npy", "o.csv"},
                                     {"calc", "max(a)", "in", "|o.csv"},   {"calc", "a + 1", "in", "o/{stem}.npy"}};
  for (const Route& route : routes) {
    INFO(route.expression << ' ' << route.input << ' ' << route.output);
    const std::string take_results = "find o* -type f | sort | xargs md5sum; rm -r o*";
    constexpr i64 kPlenty = 1'000'000;
    std::atomic<i64> calls_left = kPlenty;
    REQUIRE(run_on_failing_gpu(folder, route, calls_left) == "cuda:0");
    const std::string whole = sh.ok(take_results);
    const i64 calls = kPlenty - calls_left;
    for (const i64 good_calls : {i64{0}, calls / 3, calls * 3 / 4, calls - 1}) {
      CAPTURE(good_calls, calls);
      calls_left = good_calls;
      CHECK(run_on_failing_gpu(folder, route, calls_left) == "cuda:0, then cpu");
      CHECK(sh.ok(take_results) == whole);
    }
  }

  std::atomic<i64> calls_left = 0;
  run_on_failing_gpu(folder, routes[1], calls_left, 16 << 20);
  INFO("an image too large to keep never goes to the GPU");
  CHECK(calls_left == 0);
  CHECK(sh.ok("sumac calc 'max(abs(b - a - 1))' a.npy o.npy") == "0\n");
}

TEST_CASE("auto turns from a real GPU to the CPU if NVRTC is broken or the memory is too little", "[device]") {
  if (devices().back() != "cuda") return;
  const Shell sh("auto");
  const std::string heavy =
      "sumac calc 'round(atan2(x, y) + atan2(y, x + 1))' --size 4096x4096 --precision f64 --dtype u8 --threads 1 "
      "--time";
  const Outcome usual = sh.run(heavy + " | md5sum");
  CHECK_THAT(usual.err, mentions("device cuda:0") && !mentions("then cpu"));
  sh.ok(
      "mkdir lib; for major in 12 13 14; do ln -s $(ldd $(which ls) | grep -o '/.*/libc\\.so[.0-9]*') "
      "lib/libnvrtc.so.$major; done");
  for (const std::string& command :
       {"XDG_CACHE_HOME=$PWD LD_LIBRARY_PATH=$PWD/lib:$LD_LIBRARY_PATH " + heavy, heavy + " --max-gpu-memory 1K"}) {
    const Outcome outcome = sh.run(command + " | md5sum");
    CHECK(outcome.status == 0);
    CHECK(outcome.out == usual.out);
    CHECK_THAT(outcome.err, mentions("going on with the CPU") && mentions("cuda:0, then cpu"));
  }
}

}  // namespace
}  // namespace sumac::test
