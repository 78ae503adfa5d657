// What a job does when its GPU is missing or full. A second CPU back end plays the GPU.
#include "sumac/engine/devices.hpp"

#include "sumac/backend/cpu/backend.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

using Choice = DeviceRequest::Choice;

struct Trial {
  std::vector<std::string> warnings;
  Devices devices;

  explicit Trial(Choice choice, bool has_gpu = true)
      : devices(
            {choice, 0}, [has_gpu](int) { return has_gpu ? cpu::make_backend() : throw Error("no driver"); },
            [this](const std::string& warning) { warnings.push_back(warning); }) {
    devices.start_gpu();
  }

  /// Where an item was tried, if the GPU's memory runs out the first `failures` times.
  std::string attempts(int failures) {
    std::string places;
    devices.run([&](Backend& backend) {
      const bool on_gpu = &backend != &devices.cpu();
      places += on_gpu ? 'G' : 'C';
      if (on_gpu && failures-- > 0) throw DeviceMemoryError("the GPU is full");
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

TEST_CASE("auto does without a GPU in silence") {
  Trial trial(Choice::Auto, false);
  CHECK(trial.attempts(0) == "C");
  CHECK(trial.warnings.empty());
}

TEST_CASE("a GPU that was asked for is never replaced") {
  Trial full(Choice::Cuda);
  CHECK_THROWS_AS(full.attempts(2), DeviceMemoryError);
  CHECK(full.attempts(0) == "G");
  CHECK_THROWS_WITH(Trial(Choice::Cuda, false).attempts(0), mentions("no driver"));
}

}  // namespace
}  // namespace sumac::test
