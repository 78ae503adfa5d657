// The library reads the program's descriptions of its operations, and keeps its own manners.
#include <sumac/sumac.hpp>

#include "support/catch.hpp"

namespace {

using namespace sumac;
using test::mentions;

const std::array<float, 4> kSamples = {1, 2, 3, 4};

TEST_CASE("Mistakes in options are told without flags") {
  const Image image = wrap(kSamples.data(), {2, 2});
  CHECK_THROWS_WITH(moments(image, {.pad = true, .radius = 1}), "radius and pad do not go together; leave one out");
  CHECK_THROWS_WITH(calc("a", {image}, {.connectivity = 5}), "connectivity takes one of 4, 8, 6, 18, 26, not 5");
  CHECK_THROWS_WITH(calc("a --dark", {image}), mentions("\n  a --dark\n") && !mentions("-D"));
}

TEST_CASE("A list takes any number of columns, under any names") {
  const Image image = wrap(kSamples.data(), {2, 2});
  std::vector<Emit> emits;
  emits.reserve(30);
  for (int i = 0; i < 30; ++i) emits.push_back({"plus " + std::to_string(i), image + i});
  const List list = mask(image > 3, emits);
  CHECK(list.columns.size() == 32);
  CHECK(list["plus 29"].as<float>().front() == 33);
}

}  // namespace
