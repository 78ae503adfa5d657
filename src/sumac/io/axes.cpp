#include "sumac/io/axes.hpp"

#include <algorithm>
#include <array>

#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

constexpr std::string_view kLetters = "xyzct";
/// The longest last axis that is taken as channels, where it might be something else.
constexpr i64 kMostImpliedChannels = 16;

}  // namespace

void require_axes(std::string_view letters, std::span<const i64> lengths) {
  const auto is_valid = [&](char letter) {
    return kLetters.find(letter) != std::string_view::npos && std::ranges::count(letters, letter) == 1;
  };
  if (!std::ranges::all_of(letters, is_valid)) {
    throw UsageError("--axes takes x, y, z, c and t, each at most once, as in yxc, cyx, zyx or tyx; not {}",
                     excerpt(letters));
  }
  if (letters.size() != lengths.size()) {
    throw UsageError("--axes {} names {} axes, but the array's shape is {}", letters, letters.size(),
                     lengths_text(lengths));
  }
}

bool fit_axes(std::string_view letters, std::span<const i64> lengths) {
  if (letters.size() != lengths.size()) return false;
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    const bool is_role = kLetters.find(letters[axis]) != std::string_view::npos;
    if (is_role ? letters.find(letters[axis]) != axis : lengths[axis] != 1) return false;
  }
  return true;
}

std::string implied_numpy_axes(std::span<const i64> lengths, const Warn& warn) {
  constexpr i64 kUsualChannels = 4;
  if (lengths.size() > 5 || (lengths.size() == 5 && lengths[4] > kMostImpliedChannels)) {
    throw Error("it has {} axes, {}, which are not time, depth, height, width and channels. Name them with --axes",
                lengths.size(), lengths_text(lengths));
  }
  if (lengths.size() != 3) return std::array{"", "x", "yx", "", "zyxc", "tzyxc"}.at(lengths.size());
  if (lengths[2] <= kMostImpliedChannels) {
    if (lengths[2] > kUsualChannels) {
      warn(
          fmt::format("reading {} as {} channels; --axes zyx reads it as a volume", lengths_text(lengths), lengths[2]));
    }
    return "yxc";
  }
  if (lengths[0] <= kUsualChannels) {
    warn(fmt::format("reading {} as {} slices; --axes cyx reads them as channels", lengths_text(lengths), lengths[0]));
  }
  return "zyx";
}

std::string numpy_axes_for(const ImageInfo& info) {
  const i64 channels = std::ssize(info.channels);
  if (info.frames > 1 && info.depth_of_frame() > 1) return "tzyxc";
  if (!info.shape.is_volume() && channels <= kMostImpliedChannels) return channels == 1 ? "yx" : "yxc";
  const bool is_plain = channels == 1 && info.shape.width > kMostImpliedChannels;
  return std::string(info.frames > 1 ? "t" : "z") + (is_plain ? "yx" : "yxc");
}

std::vector<i64> lengths_along(std::string_view letters, const ImageInfo& info) {
  const std::array all = {info.shape.width,
                          info.shape.height,
                          info.depth_of_frame(),
                          std::ssize(info.channels),
                          std::max<i64>(info.frames, 1),
                          i64{1}};
  std::vector<i64> lengths;
  for (const char letter : letters) lengths.push_back(all.at(std::min(kLetters.find(letter), kLetters.size())));
  return lengths;
}

Decoder Array::decoder() const {
  Decoder made;
  made.info = info;
  made.contents.frames = frames;
  return made;
}

Array dense_array(std::span<const i64> lengths, std::string_view letters, DType dtype) {
  const auto length_of = [&](char letter) {
    const std::size_t axis = letters.find(letter);
    return axis == std::string_view::npos ? 1 : lengths[axis];
  };
  const ImageInfo info =
      checked_info({length_of('x'), length_of('y'), length_of('z')}, length_of('c'), dtype, numbered_channel_names);
  const i64 frames = length_of('t');
  if (frames < 1 ||
      static_cast<f64>(frames) * static_cast<f64>(info.plane_bytes() * info.channels.size()) > kBeyondAnyDisk)
    throw Error("the header is damaged: it claims {} time points", frames);
  Layout layout{.dtype = dtype};
  auto step = static_cast<i64>(size_of(dtype));
  for (std::size_t axis = lengths.size(); axis-- > 0;) {
    const std::size_t role = kLetters.find(letters[axis]);
    if (role == std::string_view::npos) continue;
    (letters[axis] == 't' ? layout.frame_step : letters[axis] == 'c' ? layout.channel_step : layout.steps[role]) = step;
    step *= lengths[axis];
  }
  return {info, layout, letters.find('t') == std::string_view::npos ? 0 : frames};
}

std::string lengths_text(std::span<const i64> lengths) {
  std::string text;
  for (const i64 length : lengths) text.append(text.empty() ? "" : ", ").append(std::to_string(length));
  return fmt::format("({}{})", text, lengths.size() == 1 ? "," : "");
}

}  // namespace sumac::io
