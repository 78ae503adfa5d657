#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "sumac/core/error.hpp"
#include "sumac/core/image.hpp"
#include "sumac/graph/node.hpp"

namespace sumac {

class Graph;

/// A node of a graph: one plane, one number, or one column of a list.
class Value {
 public:
  Value() = default;
  Value(Graph& graph, NodeId id) : graph_(&graph), id_(id) {}

  Graph& graph() const { return *graph_; }
  NodeId id() const { return id_; }
  const Node& node() const;
  DType type() const { return node().type; }
  /// For an input, the type before its missing samples became NaN.
  DType type_in_file() const { return node().reading().type.value_or(type()); }
  const Shape& shape() const { return node().shape; }
  const Range& range() const { return node().range; }
  bool is_number() const { return node().is_number; }
  bool is_labels() const { return range().labels && is_integer(type()); }
  Value operand(std::size_t index) const { return {*graph_, node().operands.at(index)}; }

  bool operator==(const Value&) const = default;

 private:
  Graph* graph_ = nullptr;
  NodeId id_ = kNoNode;
};

/// A node that hands on the samples of `operand`, and so has its type, shape and range.
Node node_over(Node::Kind kind, Value operand);

/// An image in a graph: named values of one type and shape.
struct Channels {
  std::vector<Value> values;
  std::vector<std::string> names;
  /// The input that it comes from, for messages.
  std::string source;
  Geometry geometry;
  std::optional<TableInfo> table;
  bool is_noted = false;
  /// Within an operation, only that of the channels is kept up. The finished result gets the rest from its input.
  Meaning meaning = {};

  std::size_t size() const { return values.size(); }
  DType type() const { return values.front().type(); }
  const Shape& shape() const { return values.front().shape(); }
  /// Whether it does not vary with position.
  bool is_number() const { return values.front().is_number(); }
  bool is_labels() const { return std::ranges::all_of(values, &Value::is_labels); }
  /// The header of the image that evaluating this gives.
  ImageInfo info() const { return {source, shape(), type(), names, geometry, table, {}, is_noted, meaning}; }
};

/// Something to say once the work is done. `report` gets the value of each tally, and warns or throws Error.
struct Check {
  std::vector<NodeId> tallies;
  std::function<void(std::span<const u64> values, const Warn& warn)> report;
  /// If not, it only warns. If so, tallies that make it throw still do when more pixels have been counted.
  bool may_fail = false;
  /// Of a check without tallies: what it says, which alone tells it from others.
  std::string remark{};
};

enum class Precision : u8 { Automatic, F64 };

/// Owns nodes, and keeps one copy of each. A node's operands always come before it.
class Graph {
 public:
  explicit Graph(Precision precision = Precision::Automatic) : precision_(precision) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Declares the next input. A plan takes the planes of all inputs, one after another, in this order.
  Channels input(const ImageInfo& info);

  /// For builders. Finds or adds the node; a Scalar takes its shape from its operands.
  Value add(Node node);
  /// A check that is made twice speaks once.
  void add(Check check);
  /// A check that always warns.
  void add_warning(const std::string& remark);

  const Node& operator[](NodeId id) const { return *nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  int input_planes() const { return input_planes_; }
  const std::vector<Check>& checks() const { return checks_; }

  Precision precision() const { return precision_; }
  /// Holds for the nodes added from now on.
  void set_precision(Precision precision) { precision_ = precision; }

 private:
  Precision precision_;
  std::map<Node, NodeId> ids_;
  std::vector<const Node*> nodes_;
  std::vector<Check> checks_;
  std::set<std::tuple<std::vector<NodeId>, bool, std::string>> checked_;
  int input_planes_ = 0;
};

inline const Node& Value::node() const { return (*graph_)[id_]; }

}  // namespace sumac
