// The ways of working that only some cards and toolkits need, on whatever is at hand.
#include "engine/harness.hpp"
#include "sumac/backend/cuda/backend.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

bool has_real_gpu() { return backends().back()->name() == "cuda:0"; }

void check_against_usual_way(const cuda::Abilities& lesser) {
  const std::unique_ptr<Backend> card = cuda::make_backend(0, lesser);
  std::mt19937_64 random(1);
  const Planes image = {random_grid(random, {301, 203}, DType::F32)};
  // The product shows a fused multiply-add, and labels need Thrust.
  for (const char* expression : {"boxmean(a, 2) * a + a", "label(a > 0)"})
    CHECK_SAME(calc(*card, expression, {image})[0], calc(*backends().back(), expression, {image})[0]);
  CHECK(card->free_bytes() > 0);
}

TEST_CASE("a step may have more arguments than a kernel's parameters hold") {
  ON_EACH_BACKEND(backend);
  // Each band takes seven words: its place, three lengths, the two ends of its slices, and a constant.
  constexpr int kBands = 60;
  const Shape shape{3, 3, 3};
  std::mt19937_64 random(1);
  Planes bands;
  std::string expression = "0";
  for (int band = 0; band < kBands; ++band) {
    bands.push_back(random_grid(random, shape, DType::U8));
    expression += fmt::format(" + shift(a[{}], 0, 0, 1) * {}", band, band + 2);
  }
  Scope scope;
  scope.periodic = {false, false, true};
  const Outcome outcome = calc(backend, expression, {bands}, scope);
  CHECK(outcome.steps == 1);
  const Grid expected = Grid::make(shape, DType::F32, [&](const Triple& at) {
    Real sum = 0;
    for (int band = 0; band < kBands; ++band) sum += bands[band][{at[0], at[1], (at[2] + 1) % 3}] * (band + 2);
    return sum;
  });
  CHECK_SAME(outcome[0], expected);
}

TEST_CASE("a card without memory pools gives the same results") {
  if (has_real_gpu()) check_against_usual_way({cuda::list_devices().front().architecture, false});
}

TEST_CASE("a card that is newer than the compiler gives the same results") {
  // No NVRTC knows 7.9, so it falls back on PTX for 7.5.
  if (has_real_gpu() && cuda::list_devices().front().architecture >= 75) check_against_usual_way({79, true});
}

TEST_CASE("a card that is older than the compiler is refused in plain words") {
  if (!has_real_gpu()) return;
  const std::unique_ptr<Backend> card = cuda::make_backend(0, cuda::Abilities{20, false});
  const Planes image = {Grid::parse(DType::F32, "1 2")};
  CHECK_THROWS_AS(calc(*card, "a + 1", {image}), DeviceError);
  CHECK_THROWS_WITH(calc(*card, "a + 1", {image}), mentions("2.0 is too old"));
}

TEST_CASE("a card's rate for f64 lies between a Jetson's and several times an H100's") {
  if (!has_real_gpu()) return;
  CAPTURE(cuda::f64_rate(0));
  CHECK(cuda::f64_rate(0) > 1e9);
  CHECK(cuda::f64_rate(0) < 1e14);
}

}  // namespace
}  // namespace sumac::test
