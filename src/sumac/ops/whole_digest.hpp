// A digest of planes that are few and small enough to gather first.
#pragma once

#include "sumac/ops/product.hpp"

namespace sumac::ops {

using WholeWork = std::function<Result(const std::vector<Buffer>& planes, const std::string& item_name)>;

/// Without values, `work` gets no planes, and no pixel is decoded.
Digested digest_whole(Kind kind, const std::vector<Value>& values, WholeWork work);

}  // namespace sumac::ops
