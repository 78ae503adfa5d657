#pragma once

#include <span>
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

  /// The same columns with these values, one buffer each.
  List with(std::span<const Buffer> values) const {
    List filled{static_cast<i64>(values.front().size() / size_of(columns.front().dtype)), columns};
    for (std::size_t i = 0; i < columns.size(); ++i) filled.columns[i].values = values[i];
    return filled;
  }
};

}  // namespace sumac
