#pragma once

#include <string>
#include <vector>

#include "sumac/core/buffer.hpp"
#include "sumac/core/dtype.hpp"

namespace sumac {

struct Column {
  std::string name;
  DType dtype = DType::F64;
  Buffer values;
};

/// Rows with named columns, stored column by column.
struct List {
  i64 rows = 0;
  std::vector<Column> columns;
};

}  // namespace sumac
