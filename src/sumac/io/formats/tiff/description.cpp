#include "sumac/io/formats/tiff/description.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/io/axes.hpp"
#include "sumac/io/formats/tiff/tags.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// The text between `opening` and the next of the characters `closing`; empty if `opening` is absent.
std::string_view between(std::string_view text, std::string_view opening, std::string_view closing) {
  const std::size_t start = text.find(opening);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find_first_of(closing));
}

bool is_stock_name(std::string_view name) {
  if (name.size() == 1) return std::string_view("RGBAY").find(name) != std::string_view::npos;
  return name == "value" || (name.starts_with('c') && parse_integer(name.substr(1)));
}

}  // namespace

i64 length_or_one(std::string_view text) {
  constexpr i64 kLongest = i64{1} << 20U;  // Three of these can be multiplied.
  const i64 length = text.empty() ? 1 : integer_in(text, "description");
  if (length < 1 || length > kLongest) throw Error("its description is damaged: it gives an axis of length {}", length);
  return length;
}

f64 step_or_one(std::string_view text) {
  const f64 step = std::abs(parse_number(trim(text)).value_or(1));
  return step > 0 && std::isfinite(step) ? step : 1;
}

PageAxes from_axes(std::string_view letters, const std::vector<i64>& lengths) {
  PageAxes axes;
  i64 step = 1;
  for (std::size_t axis = 0; axis < lengths.size(); step *= lengths[axis++]) {
    if (letters[axis] == 'T' && lengths[axis] > 1 && axes.frames == 0) {
      axes.frames = lengths[axis];
      axes.frame_step = step;
      continue;
    }
    if (lengths[axis] == 1) continue;
    const bool channels = letters[axis] == 'C';
    if ((channels ? axes.groups : axes.slices) > 1) {
      throw Error("its pages run over the axes {} of {}, which are too many for one image. Export one position",
                  letters, lengths_text(lengths));
    }
    (channels ? axes.groups : axes.slices) = lengths[axis];
    (channels ? axes.group_step : axes.slice_step) = step;
  }
  return axes;
}

bool is_shaped(std::string_view description) { return description.starts_with(R"({"shape":)"); }

PageAxes describe_shaped(std::string_view json, i64 pages, f64 page_samples, const Warn& warn) {
  std::string letters(between(json, R"("axes": ")", "\""));
  std::vector<i64> lengths;
  for (const std::string_view word : words(between(json, "[", "]"), ", "))
    lengths.push_back(std::max<i64>(parse_integer(word).value_or(1), 1));
  // The fastest axes lie within each page.
  for (f64 inside = 1; inside < page_samples && !lengths.empty(); lengths.pop_back())
    inside *= static_cast<f64>(lengths.back());
  while (!lengths.empty() && lengths.back() == 1) lengths.pop_back();
  f64 described = 1;
  for (const i64 length : lengths) described *= static_cast<f64>(length);
  if (pages == 1 && described <= INT32_MAX && json.find(R"("truncated": true)") != std::string_view::npos)
    pages = static_cast<i64>(described);
  if (described != static_cast<f64>(pages)) {
    if (described > 1)
      warn(fmt::format("its description is of {} pages, not its {}, so all are read as slices", described, pages));
    return {.slices = pages};
  }
  if (letters.size() < lengths.size()) {
    if (std::ssize(lengths) - std::ranges::count(lengths, 1) > 1) {
      warn(fmt::format("its pages run over the unnamed axes {}, and are all read as slices", lengths_text(lengths)));
    }
    return {.slices = pages};
  }
  letters.resize(lengths.size());
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    if (lengths[axis] > 1 && (letters[axis] == 'X' || letters[axis] == 'Y'))
      throw Error(
          "its pages run along {}, so they are not pictures. Save it with Y and X last, or read them as slices with "
          "--axes zyx",
          letters[axis]);
  }
  std::ranges::reverse(letters);
  std::ranges::reverse(lengths);
  return from_axes(letters, lengths);
}

i64 time_points_of(const ImageInfo& info) {
  if (info.frames > 0) return info.frames;
  return info.shape.is_volume() && has_attribute(info.meaning, kSlicesAreTimes) ? info.shape.depth : 0;
}

std::vector<std::string> own_channel_names(const ImageInfo& info) {
  const auto was_named = [&](const std::string& name) { return !info.meaning.of(name).older_name.empty(); };
  std::vector<std::string> names = info.channels;
  if (std::ranges::any_of(names, was_named)) {
    std::ranges::replace_if(names, std::not_fn(was_named), "");
  } else if (std::ranges::all_of(names, is_stock_name)) {
    std::ranges::fill(names, "");
  }
  return names;
}

}  // namespace sumac::io
