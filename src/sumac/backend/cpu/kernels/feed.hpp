#pragma once

#include <cstddef>

#include "sumac/core/dtype.hpp"

namespace sumac::cpu {

/// How samples come to a fold. A sum's kernel can do the end of its load program in registers.
struct Feed {
  enum class Kind : u8 {
    Plain,    ///< Converted to the fold's type.
    Finite,   ///< Likewise, but NaN and infinite samples count as 0.
    Product,  ///< Times a second array.
  };

  Kind kind = Kind::Plain;
  DType type = DType::F64;
};

struct Samples {
  const std::byte* values = nullptr;
  /// For a product.
  const std::byte* factors = nullptr;
};

}  // namespace sumac::cpu
