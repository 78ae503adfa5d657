#include <cmath>

#include "sumac/core/dtype.hpp"
#include "support/catch.hpp"

namespace sumac::test {

TEST_CASE("every half widens to the value that its fields spell, and narrows back") {
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const int fraction = bits & 0x3ff;
    const f64 expected = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    REQUIRE(from_half({static_cast<u16>(bits)}) == expected);
    REQUIRE(to_half(static_cast<f32>(-expected)).bits == (bits | 0x8000));
  }
  CHECK(std::isinf(from_half(to_half(INFINITY))));
  CHECK(std::isnan(from_half(to_half(NAN))));
}

TEST_CASE("a value between two halves goes to the nearer, and a tie to the even one") {
  for (u16 below = 0; below < 0x7bff; ++below) {
    const f32 middle = (from_half({below}) + from_half({static_cast<u16>(below + 1)})) / 2;
    REQUIRE(to_half(std::nextafter(middle, 0.0F)).bits == below);
    REQUIRE(to_half(std::nextafter(middle, INFINITY)).bits == below + 1);
    REQUIRE(to_half(middle).bits == below + below % 2);
  }
}

TEST_CASE("a type holds another only if no value is lost") {
  CHECK(holds(DType::F32, DType::U16));
  CHECK(holds(DType::F16, DType::I8));
  CHECK(holds(DType::I64, DType::U32));
  CHECK(holds(DType::U8, DType::Bool));
  CHECK_FALSE(holds(DType::F32, DType::I32));
  CHECK_FALSE(holds(DType::F64, DType::I64));
  CHECK_FALSE(holds(DType::I16, DType::U16));
  CHECK_FALSE(holds(DType::U64, DType::I8));
  CHECK_FALSE(holds(DType::I64, DType::F16));
}

}  // namespace sumac::test
