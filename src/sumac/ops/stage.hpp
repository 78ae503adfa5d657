// An operation as a stage that only builds a graph, and a pipeline as their composition.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sumac/io/format.hpp"
#include "sumac/lang/expression.hpp"
#include "sumac/ops/product.hpp"

namespace sumac::ops {

struct StageContext {
  Graph& graph;
  /// It holds only the inputs that the stage reads.
  Scope scope;
  /// The format that the user chose for the result, if this is the last stage.
  const io::Format* format = nullptr;
  /// For what the stage makes outside the plan.
  u64 max_memory = 0;
  std::span<const Expression> expressions = {};

  const Channels& input() const { return scope.inputs.at(scope.first_input); }
  /// Of the stage's expression of that number.
  Channels evaluate(std::size_t expression) const;
  /// Throws UsageError if neither an input nor --size gives it.
  Shape extent() const;
};

struct Stage {
  /// What it reads besides the names in its expressions.
  enum class Reads { Nothing, InputA, FirstInput };

  std::string command;
  /// The same for two stages only if they do the same.
  std::string signature;
  Reads reads = Reads::InputA;
  std::vector<Expression> expressions;
  /// The option that gave each of them.
  std::vector<std::string> expression_options;
  /// For the rows of its list. They read columns and constants, but no inputs.
  std::vector<Expression> row_tests;
  std::vector<Expression> row_columns;
  std::function<Product(const StageContext&)> build;
  /// Its result is text of its own, whatever the output is called.
  bool gives_text = false;
  /// Its result is its input's samples, perhaps in another type, so all that was said of them still holds.
  bool keeps_samples = false;
  /// Where its lists after the first go.
  std::vector<std::string> further_outputs;
  /// Inputs that its options name: each one's name and path.
  std::map<std::string, std::string> own_inputs;

  /// All but the inputs.
  Scope scope;
  Precision precision = Precision::Automatic;
  /// --channels, for the image that the stage before gives.
  std::string channels;
  std::optional<DType> dtype;
  std::vector<std::string> names;
  /// --fill: a number, or "none".
  std::optional<std::string> fill;

  /// The inputs that it reads, if `first_input` is the first. Those among optional_names() need not exist.
  std::vector<std::string> input_names(const std::string& first_input) const;
  /// The names that have a value without an input: a spacing, or what another of its expressions defines. An input of
  /// such a name comes first.
  std::vector<std::string> optional_names() const;
};

struct Built {
  Product product;
  io::TypeRequest request;
};

/// The job's first input comes first.
using NamedInputs = std::vector<std::pair<std::string, Channels>>;

/// An expression on the rows of the list for an image of `extent`.
Channels test_rows(const Expression& test, const Columns& columns, const std::map<std::string, Literal>& constants,
                   const Shape& extent);

/// What one stage gives, with its precision, type and names applied.
Product build_stage(const Stage& stage, StageContext context);
/// Composes stages in one graph.
Built build_stages(std::span<const Stage> stages, Graph& graph, const NamedInputs& inputs, const io::Format* format,
                   u64 max_memory);

}  // namespace sumac::ops
