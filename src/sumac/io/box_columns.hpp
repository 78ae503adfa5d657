// Which columns of a --rects file make the boxes.
#pragma once

#include "sumac/io/number_table.hpp"

namespace sumac::io {

/// Those of x,y,w,h or x,y,z,w,h,d. A header may have them in any order, and others besides; one that does not name
/// them is an Error. Without a header they are all the columns.
std::vector<i64> box_columns(const TableOutline& table);

}  // namespace sumac::io
