#include "sumac/io/axes.hpp"

#include <algorithm>

#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr std::string_view kLetters = "xyzc";

}  // namespace

void require_axes(std::string_view letters, std::span<const i64> lengths) {
  const auto is_valid = [&](char letter) {
    return kLetters.find(letter) != std::string_view::npos && std::ranges::count(letters, letter) == 1;
  };
  if (!std::ranges::all_of(letters, is_valid)) {
    throw UsageError("--axes takes x, y, z and c, each at most once, as in yxc, cyx or zyx; not {}", excerpt(letters));
  }
  if (letters.size() != lengths.size()) {
    throw UsageError("--axes {} names {} axes, but the array's shape is {}", letters, letters.size(),
                     lengths_text(lengths));
  }
}

Array dense_array(std::span<const i64> lengths, std::string_view letters, DType dtype) {
  const auto length_of = [&](char letter) {
    const std::size_t axis = letters.find(letter);
    return axis == std::string_view::npos ? 1 : lengths[axis];
  };
  const ImageInfo info =
      checked_info({length_of('x'), length_of('y'), length_of('z')}, length_of('c'), dtype, numbered_channel_names);
  Layout layout{.dtype = dtype};
  auto step = static_cast<i64>(size_of(dtype));
  for (std::size_t axis = lengths.size(); axis-- > 0;) {
    const std::size_t role = kLetters.find(letters[axis]);
    if (role == std::string_view::npos) continue;
    (letters[axis] == 'c' ? layout.channel_step : layout.steps[role]) = step;
    step *= lengths[axis];
  }
  return {info, layout};
}

std::string lengths_text(std::span<const i64> lengths) {
  std::string text;
  for (const i64 length : lengths) text.append(text.empty() ? "" : ", ").append(std::to_string(length));
  return fmt::format("({}{})", text, lengths.size() == 1 ? "," : "");
}

}  // namespace sumac::io
