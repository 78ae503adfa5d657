// Where a run's planes come from, and where they go.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "sumac/backend/backend.hpp"
#include "sumac/io/reader.hpp"

namespace sumac {

/// The next input planes of the graph: an image that is read by bands, or else planes that are whole in the back
/// end's memory. Of those only the memory, the origin and any strides need be set, and nothing if no step reads them.
struct Source {
  const io::Reader* reader = nullptr;
  std::vector<View> planes = {};

  static Source of(const std::vector<Buffer>& dense_planes) {
    Source source;
    for (const Buffer& plane : dense_planes) source.planes.push_back(View::list(plane));
    return source;
  }
  std::size_t size() const { return reader == nullptr ? planes.size() : reader->info.channels.size(); }
};

/// Takes the next outputs of the plan, which are planes of one shape or the columns of one list.
struct Consumer {
  std::size_t outputs = 0;
  /// Gets the bands in order, on the host, from any one thread at a time. No band comes once the run is bound to fail.
  std::function<void(Band, std::vector<Buffer>)> take = {};
  u64 working_bytes = 0;
  /// It is fastest on bands that are multiples of this.
  i64 grain = 1;
  /// If set, the only layers that it needs, in order and apart.
  std::optional<std::vector<Band>> wanted = {};
  /// Whether steps too may pass over the other layers, whose samples are then not checked.
  bool spares_steps = false;
};

struct Limits {
  static constexpr u64 kNone = std::numeric_limits<u64>::max();

  u64 host_bytes = kNone;
  u64 device_bytes = kNone;
  /// Sets the layers in a band, whatever would be fastest.
  std::optional<i64> band = {};
};

}  // namespace sumac
