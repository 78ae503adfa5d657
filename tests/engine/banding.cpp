#include "engine/banding.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cstring>

namespace sumac::test {
namespace {

using Access = io::Reader::Access;

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

io::Reader reader_of(const std::string& name, const Planes& input, const Banding& banding, i64& layers_read) {
  const Shape shape = input[0].shape;
  io::Reader reader{{name, shape, input[0].type, picture_channel_names(input.size()), {}, {}}, banding.access};
  if (banding.access != Access::Direct) std::tie(reader.grain, reader.phase) = std::pair(banding.grain, banding.phase);
  std::vector<Buffer> whole;
  for (const Grid& grid : input) whole.push_back(grid.to_buffer());
  reader.read_into = [=, &layers_read, grain = reader.grain, phase = reader.phase, access = reader.access,
                      next = std::make_shared<i64>()](Band band, std::span<const Buffer> planes) {
    require(band.first >= 0 && band.count > 0 && band.end() <= shape.layers(), "a band lies within the image");
    for (const i64 edge : {band.first, band.end()})
      require(edge == 0 || edge == shape.layers() || (edge + phase) % grain == 0, "a band keeps to the reader's grain");
    require(band.first >= *next || access == Access::Direct || (access == Access::Forward && band.first == 0),
            "a reader goes back only if it can");
    *next = band.end();
    layers_read += band.count;
    const std::size_t layer_bytes = whole[0].size() / shape.layers();
    for (std::size_t i = 0; i < planes.size(); ++i) {
      require(planes[i].size() == 0 || planes[i].size() == band.count * layer_bytes, "a plane holds just its band");
      if (planes[i].size() > 0)
        std::memcpy(planes[i].data(), whole[i].data() + band.first * layer_bytes, planes[i].size());
    }
  };
  return reader;
}

}  // namespace

Streamed stream(Backend& backend, const std::vector<Planes>& inputs, const BuildResults& build, const Banding& banding,
                Scope scope) {
  Streamed streamed;
  Graph graph;
  std::vector<io::Reader> readers;
  i64 others_read = 0;
  for (const Planes& input : inputs) {
    const std::string name(1, static_cast<char>('a' + readers.size()));
    readers.push_back(reader_of(name, input, banding, readers.empty() ? streamed.layers_read : others_read));
    scope.inputs[name] = graph.input(readers.back().info);
  }
  std::vector<Source> sources;
  sources.reserve(readers.size());
  for (const io::Reader& reader : readers) sources.push_back({&reader});

  std::vector<Value> values;
  std::vector<Consumer> consumers;
  for (const std::vector<Value>& result : build(graph, scope)) {
    consumers.push_back({result.size(), [&streamed, first = values.size()](Band, const std::vector<Buffer>& planes) {
                           ++streamed.bands_taken;
                           for (std::size_t i = 0; i < planes.size(); ++i)
                             streamed.values[first + i].append(planes[i].as<char>(), planes[i].size());
                         }});
    values.insert(values.end(), result.begin(), result.end());
  }
  streamed.values.resize(values.size());

  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, banding.threads);
  tbb::task_arena(banding.threads).execute([&] {
    const Executable executable(graph, values, backend);
    streamed.schedule = make_schedule(executable, sources, consumers, banding.limits);
    streamed.schedule.spare_bytes = banding.spare_bytes.value_or(streamed.schedule.spare_bytes);
    try {
      sumac::run(executable, streamed.schedule, sources, consumers,
                 {graph.checks(), [&](const std::string& warning) { streamed.messages += warning; }});
    } catch (const Error& error) {
      streamed.messages += error.what();
    }
  });
  return streamed;
}

BuildResults results_of(const std::string& expression) {
  return [=](Graph& graph, const Scope& scope) {
    return std::vector<std::vector<Value>>{Expression(expression).build(graph, scope).values};
  };
}

}  // namespace sumac::test
