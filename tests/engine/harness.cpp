#include "engine/harness.hpp"

#include <cmath>
#include <cstring>

#include "emulator/emulator.hpp"
#include "sumac/backend/cpu/backend.hpp"
#include "sumac/backend/cuda/backend.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

class Poisoning final : public Backend {
 public:
  explicit Poisoning(std::unique_ptr<Backend> inner) : inner_(std::move(inner)) {}

  std::string name() const override { return inner_->name(); }
  bool is_host() const override { return inner_->is_host(); }
  SharingRule sharing_rule() const override { return inner_->sharing_rule(); }
  std::optional<i64> least_joined_slice() const override { return inner_->least_joined_slice(); }
  Buffer allocate(std::size_t bytes) override {
    const Buffer garbage = Buffer::allocate(bytes);
    std::memset(garbage.data(), 0x5a, bytes);
    return inner_->upload(garbage);
  }
  Buffer zeros(std::size_t bytes) override { return inner_->zeros(bytes); }
  void copy(const Buffer& to, const Buffer& from) override { inner_->copy(to, from); }
  void upload_into(const Buffer& to, const Buffer& host) override { inner_->upload_into(to, host); }
  Buffer download(const Buffer& device) override { return inner_->download(device); }
  Buffer sequence(i64 first, i64 count) override { return inner_->sequence(first, count); }
  void finish() override { inner_->finish(); }
  Task prepare(const Step& step) override { return inner_->prepare(step); }

 private:
  std::unique_ptr<Backend> inner_;
};

std::vector<Backend*> find_backends() {
  std::vector<Backend*> found;
  const auto add = [&](std::unique_ptr<Backend> backend) { found.push_back(new Poisoning(std::move(backend))); };
  if (is_backend_wanted("cpu")) add(cpu::make_backend());
  if (!is_backend_wanted("cpu") && is_backend_wanted("emulator")) add(make_emulator());
  try {
    if (is_backend_wanted("cuda")) add(cuda::make_backend(0));
  } catch (const Error& error) {
    report_missing_gpu(error.what());
  }
  return found;
}

/// Every third size starts its planes off a vector boundary, as a plane within a mapped file may.
Buffer upload(Backend& backend, const Grid& grid) {
  const std::size_t skipped = grid.shape.pixels() % 3 == 1 ? 1 : 0;
  Grid padded = grid;
  padded.samples.insert(padded.samples.begin(), skipped, 0);
  return backend.upload(padded.to_buffer())
      .slice(skipped * size_of(grid.type), grid.samples.size() * size_of(grid.type));
}

}  // namespace

const std::vector<Backend*>& backends() {
  static const auto* const found = new std::vector<Backend*>(find_backends());  // CUDA is gone before statics are.
  return *found;
}

Outcome run(Backend& backend, const std::vector<Planes>& inputs, const Build& build, Scope scope) {
  Graph graph;
  std::vector<Buffer> planes;
  for (const Planes& input : inputs) {
    const std::string name(1, static_cast<char>('a' + scope.inputs.size()));
    scope.inputs[name] =
        graph.input({name + ".png", input[0].shape, input[0].type, picture_channel_names(input.size()), {}, {}});
    for (const Grid& grid : input) planes.push_back(upload(backend, grid));
  }
  const Channels result = build(graph, scope);
  const Executable executable(graph, result.values, backend);
  Outcome outcome{{}, result.names, {}, executable.plan().stages.size()};
  const auto outputs =
      run_in_memory(executable, Source::of(planes),
                    {graph.checks(), [&](const std::string& warning) { outcome.warnings.push_back(warning); }});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Value value = result.values[i];
    const auto length = static_cast<i64>(outputs[i].size() / size_of(value.type()));
    const Shape shape = value.node().is_list() ? Shape{length} : value.shape();
    outcome.planes.push_back(Grid::from_buffer(shape, value.type(), backend.download(outputs[i])));
  }
  return outcome;
}

Outcome calc(Backend& backend, const std::string& expression, const std::vector<Planes>& inputs, const Scope& scope) {
  return run(
      backend, inputs, [&](Graph& graph, const Scope& names) { return Expression(expression).build(graph, names); },
      scope);
}

Outcome calc_each(Backend& backend, const std::vector<std::string>& expressions, const std::vector<Planes>& inputs,
                  const Scope& scope) {
  const auto build = [&](Graph& graph, const Scope& names) {
    Channels all;
    for (const std::string& text : expressions) all.values.push_back(Expression(text).build(graph, names).values.at(0));
    return all;
  };
  return run(backend, inputs, build, scope);
}

std::string difference(const Grid& actual, const Grid& expected, const std::function<Real(i64)>& tolerance) {
  if (actual.type != expected.type) return fmt::format("is {}, not {}", name_of(actual.type), name_of(expected.type));
  if (actual.shape != expected.shape)
    return fmt::format("is {}, not {}", to_string(actual.shape), to_string(expected.shape));
  for (i64 i = 0; i < actual.shape.pixels(); ++i) {
    const Real got = actual.samples[i];
    const Real wanted = expected.samples[i];
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (tolerance && std::isfinite(wanted) && std::abs(got - wanted) <= tolerance(i)) continue;
    const Triple at = position_of(i, actual.shape);
    return fmt::format("at ({},{},{}) of {} is {:.20g}, not {:.20g}", at[0], at[1], at[2], to_string(actual.shape), got,
                       wanted);
  }
  return std::string(kNoDifference);
}

}  // namespace sumac::test
