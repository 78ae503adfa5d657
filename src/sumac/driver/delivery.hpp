// What a command hands over: the values to compute, and how the host makes results of them.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "sumac/core/list.hpp"
#include "sumac/graph/lists.hpp"

namespace sumac::driver {

/// Numbers are a list of one row, which is printed bare where it is the only one.
enum class Kind { Image, List, Numbers, Text };

using Result = std::variant<Image, List, std::string>;

/// One item's values, on the host.
struct Computed {
  std::vector<Buffer> buffers;
  std::string item_name;
  Warn warn;
};

struct Delivery {
  Kind kind = Kind::Image;
  std::vector<Value> values;
  /// Gives one result for each of the job's outputs. It outlives the graph, and any thread may call it.
  std::function<std::vector<Result>(const Computed&)> assemble;
};

Delivery deliver_image(const Channels& image);
Delivery deliver_numbers(const Columns& numbers);
Delivery deliver_lists(const std::vector<Columns>& lists);
/// For work that the host does on the finished image.
Delivery deliver_through(const Channels& image, Kind kind, std::function<Result(const Image&, const Warn&)> work);

}  // namespace sumac::driver
