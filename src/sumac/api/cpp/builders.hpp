// mask(), split() and stats() as work for a graph. Like an expression, it is made quickly, and built when it is
// evaluated.
#pragma once

#include "sumac/api/cpp/term.hpp"
#include "sumac/ops/product.hpp"

namespace sumac::v1 {

struct ListRequest {
  std::vector<Expression> operands;
  /// It takes the images of `operands`, in order.
  std::function<ops::Lists(Graph&, std::span<const Channels> operands)> build;
  /// As Term::signature.
  std::string signature;
};

ListRequest mask_request(const Expression& predicate, const std::vector<Emit>& emits);
/// It builds the extremes, then the rest if the options ask for them.
ListRequest split_request(const Expression& key, const Expression& value, const SplitOptions& options);
ListRequest stats_request(const Expression& image, const StatsOptions& options);

}  // namespace sumac::v1
