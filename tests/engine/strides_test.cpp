// Planes that are read and written through strides give what dense ones do.
#include "engine/harness.hpp"
#include "sumac/graph/lists.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

/// A plane with a gap after each sample, which runs upwards and, with `transposed`, down the columns first.
struct Layout {
  Shape shape;
  Triple strides;
  i64 first;

  Layout(const Shape& extent, bool transposed)
      : shape(extent),
        strides{transposed ? 2 * shape.height : 2, transposed ? -2 : -2 * shape.width, 2 * shape.width * shape.height},
        first(-strides[1] * (shape.height - 1) + 1) {}

  i64 place(i64 index) const {
    const Triple at = position_of(index, shape);
    return first + at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
  }
  /// `grid` in this layout, with 7 in the gaps.
  Grid scattered(const Grid& grid) const {
    Grid all{{2 * shape.pixels()}, grid.type, std::vector<Real>(2 * shape.pixels(), 7)};
    for (i64 i = 0; i < shape.pixels(); ++i) all.samples[place(i)] = grid.samples[i];
    return all;
  }
  View view(Backend& backend, const Grid& grid) const {
    const Buffer memory = backend.upload(scattered(grid).to_buffer());
    return {memory, {}, memory.data() + first * size_of(grid.type), strides};
  }
};

TEST_CASE("every kind of step reads and writes through strides") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(1);
  for (const Shape& shape : {Shape{132, 21}, Shape{9, 5, 4}}) {
    const Grid input = random_grid(random, shape, DType::F32, 0.02);
    for (const char* text : {"a", "a - shift(a, 1, -2) + sum(a)", "boxmean(a, 2)", "sat(a)"}) {
      INFO(text << " of " << to_string(shape));
      const Grid expected = calc(backend, text, {{input}})[0];
      Graph graph;
      Scope scope;
      scope.inputs["a"] = graph.input({"a", shape, input.type, {"Y"}, {}, {}});
      const Executable executable(graph, Expression(text).build(graph, scope).values, backend,
                                  {{true}, PlanOptions::Target::CallerStrided});
      const Layout out(shape, false);
      const View target = out.view(backend, Grid::make(shape, expected.type, [](const Triple&) { return 0; }));
      run_in_memory(executable, {.planes = {Layout(shape, true).view(backend, input)}}, {.targets = {&target, 1}});
      const Grid all = out.scattered(expected);
      CHECK_SAME(Grid::from_buffer(all.shape, all.type, backend.download(target.memory)), all);
    }
  }
}

TEST_CASE("a list's columns are gathered through strides") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(2);
  const Grid input = random_grid(random, {37, 6, 3}, DType::I16);
  Graph graph;
  Scope scope;
  scope.inputs["a"] = graph.input({"a", input.shape, input.type, {"Y"}, {}, {}});
  const Columns list = mask(Expression("a > 0").build(graph, scope), input.shape, {{"value", scope.inputs["a"]}});
  const Executable executable(graph, {&list.values.back(), 1}, backend, {{true}});
  const Buffer values =
      run_in_memory(executable, {.planes = {Layout(input.shape, true).view(backend, input)}}, {}).front();
  Grid expected = input;
  std::erase_if(expected.samples, [](Real sample) { return sample <= 0; });
  expected.shape = {std::ssize(expected.samples)};
  REQUIRE(values.size() == expected.samples.size() * sizeof(i16));
  CHECK_SAME(Grid::from_buffer(expected.shape, input.type, backend.download(values)), expected);
}

}  // namespace
}  // namespace sumac::test
