// Images of over 2^31 samples. They need 20 GB, so they run only when asked for: test-engine '[large]'.
#include <cstring>

#include "engine/harness.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/lists.hpp"
#include "sumac/graph/scans.hpp"
#include "sumac/graph/tables.hpp"
#include "support/catch.hpp"

namespace sumac::test {

TEST_CASE("tables, windows, masks and totals address over 2^31 samples", "[.][large]") {
  ON_EACH_BACKEND(backend);
  const Shape shape = GENERATE(Shape{46341, 46341}, Shape{(i64{1} << 31) + 12, 1});
  const i64 last = shape.pixels() - 1;
  const Buffer host = Buffer::allocate(shape.pixels());
  std::memset(host.data(), 1, host.size());
  host.as<u8>()[last] = 3;
  const Buffer plane = backend.upload(host);

  const auto last_sample = [&](const Build& build) {
    Graph graph;
    Scope scope;
    scope.inputs["a"] = graph.input({"large", shape, DType::U8, {"Y"}, {}, {}});
    const Channels result = build(graph, scope);
    const Buffer output =
        run_in_memory(Executable(graph, result.values, backend), Source::of({plane}), {graph.checks()}).front();
    const std::size_t bytes = size_of(result.type());
    return sample_as_f64(backend.download(output.slice(output.size() - bytes, bytes)).data(), result.type(), 0);
  };
  const auto expression = [](const char* text) {
    return [=](Graph& graph, const Scope& scope) { return Expression(text).build(graph, scope); };
  };

  CHECK(last_sample([](Graph&, const Scope& scope) { return sat(scope.inputs.at("a"), {false, DType::U32, {}}); }) ==
        last + 3);
  CHECK(last_sample(expression("sum(a)")) == last + 3);
  CHECK(last_sample(expression("boxsum(a, 1) == (height > 1 ? 6 : 4) && shift(a, -1, -1) == 1 && x == width - 1")) ==
        1);
  CHECK(last_sample([&](Graph& graph, const Scope& scope) {
          return Channels{
              {mask_indices(expression("a == 1 && any(around(a) == 3)")(graph, scope), shape)}, {}, "", {}, {}};
        }) == last - 1);
}

TEST_CASE("a sum that would overflow 64 bits is refused", "[.][large]") {
  ON_EACH_BACKEND(backend);
  const auto total = [&](const Shape& shape) {
    return run(backend, {}, [&](Graph& graph, const Scope&) {
      const Value largest = spread(constant(graph, highest_of(DType::U32), DType::U32), shape);
      return Channels{{image_sum(largest)}, {}, "", {}, {}};
    });
  };
  CHECK(total({65536, 32000})[0].samples[0] == Real{65536} * 32000 * 4294967295);
  CHECK_THROWS_WITH(total({65536, 32769}), mentions("does not fit in 64 bits"));
}

}  // namespace sumac::test
