// What an operation gives: the values to compute, and what becomes of them on the host.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sumac/core/list.hpp"
#include "sumac/graph/lists.hpp"

namespace sumac::ops {

/// Numbers are a list of one row, which is printed bare where it is the only one.
enum class Kind { Image, List, Numbers, Text };

/// A result that is small enough to hold whole.
using Result = std::variant<Image, List, std::string>;

/// Makes a small result of one item's planes, which pass by in bands.
class Digest {
 public:
  virtual ~Digest() = default;

  /// The layers that it needs, in order and apart. It may be given others too.
  virtual std::vector<Band> wanted() const = 0;
  /// The most memory that it will take.
  virtual u64 bytes() const = 0;
  /// Bands come in order. Each plane holds just these layers, on the host, and must be copied if it is to be kept.
  virtual void add(Band layers, std::span<const Buffer> planes) = 0;
  virtual Result finish() = 0;
};

/// Planes of one shape for a digest: none at all, numbers, or the channels of an image.
struct Digested {
  Kind kind = Kind::Text;
  std::vector<Value> values;
  /// It outlives the graph, and may be called again if the work starts over.
  std::function<std::unique_ptr<Digest>(const std::string& item_name, const Warn& warn)> start;
};

struct Numbers {
  Columns columns;
};

/// One for each of the job's outputs.
using Lists = std::vector<Columns>;

/// An image may go on to another stage; anything else ends the pipeline.
using Product = std::variant<Channels, Lists, Numbers, Digested>;

}  // namespace sumac::ops
