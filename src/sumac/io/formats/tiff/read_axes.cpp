// What the pages of a TIFF stand for, according to the program that wrote it.
#include <algorithm>
#include <cmath>

#include "sumac/io/axes.hpp"
#include "sumac/io/formats/tiff/read.hpp"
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

/// `letters` name the axes that run across pages, fastest first. C is channels, and one other may be the slices.
PageAxes from_axes(std::string_view letters, const std::vector<i64>& lengths) {
  PageAxes axes;
  i64 step = 1;
  for (std::size_t axis = 0; axis < lengths.size(); step *= lengths[axis++]) {
    if (lengths[axis] == 1) continue;
    const bool channels = letters[axis] == 'C';
    if ((channels ? axes.groups : axes.slices) > 1) {
      throw Error("it is a 5D stack, with axes {} of {}, and has no single reading. Export one time point", letters,
                  lengths_text(lengths));
    }
    (channels ? axes.groups : axes.slices) = lengths[axis];
    (channels ? axes.group_step : axes.slice_step) = step;
  }
  return axes;
}

PageAxes describe_imagej(std::string_view description, i64 pages, const std::optional<Resolution>& resolution) {
  const auto entry = [&](std::string_view key) { return trim(between(description, fmt::format("\n{}=", key), "\n")); };
  std::vector lengths = {length_or_one(entry("channels")), length_or_one(entry("slices")),
                         length_or_one(entry("frames"))};
  const i64 images = entry("images").empty() ? pages : length_or_one(entry("images"));
  // As in ImageJ, axes that do not account for the images give way to a plain stack.
  if (lengths[0] * lengths[1] * lengths[2] != images) lengths = {1, images, 1};
  PageAxes axes = pages > images ? PageAxes{.slices = pages} : from_axes("CZT", lengths);
  if (resolution && !entry("unit").empty()) {
    if (entry("unit") != kNoImagejUnit) axes.unit = entry("unit") == "\\u00B5m" ? "um" : entry("unit");
    axes.spacing = {1 / resolution->x, 1 / resolution->y};
    if (axes.slices > 1) axes.spacing.push_back(step_or_one(entry("spacing")));
  }
  return axes;
}

std::string_view attribute(std::string_view element, std::string_view name) {
  for (const char blank : kBlanks) {
    const std::string_view value = between(element, fmt::format("{}{}=\"", blank, name), "\"");
    if (!value.empty()) return value;
  }
  return {};
}

std::vector<std::string> ome_channel_names(std::string_view xml) {
  std::vector<std::string> names;
  xml = xml.substr(0, xml.find("</Pixels>"));
  for (std::size_t at = xml.find("<Channel "); at != std::string_view::npos; at = xml.find("<Channel ", at + 1)) {
    const std::string_view name = attribute(between(xml.substr(at), "<", ">"), "Name");
    if (name.empty() || std::ranges::count(names, name) > 0) return {};
    names.emplace_back(name);
  }
  return names;
}

PageAxes describe_ome(std::string_view xml, i64 pages, i64 samples, const Warn& warn) {
  const std::string_view pixels =
      between(xml, xml.find("<Pixels") != std::string_view::npos ? "<Pixels" : ":Pixels", ">");
  const std::string_view order = attribute(pixels, "DimensionOrder");
  if (order.size() != 5) {
    if (pages > 1) warn("its OME description is in another file, so all its pages are read as slices");
    return {.slices = pages};
  }
  std::vector<i64> lengths;
  for (const char letter : order.substr(2)) {
    const i64 length = length_or_one(attribute(pixels, fmt::format("Size{}", letter)));
    lengths.push_back(letter == 'C' ? std::max<i64>(length / samples, 1) : length);
  }
  const i64 planes = lengths[0] * lengths[1] * lengths[2];
  if (planes > pages) {
    warn(fmt::format("it holds {} of the {} planes of an OME data set, and they are read as slices", pages, planes));
    return {.slices = pages};
  }
  if (planes < pages) warn(fmt::format("reading its first OME image only, which is {} of its {} pages", planes, pages));
  PageAxes axes = from_axes(order.substr(2), lengths);
  axes.channel_names = ome_channel_names(xml);
  if (!attribute(pixels, "PhysicalSizeX").empty()) {
    const std::string_view unit = attribute(pixels, "PhysicalSizeXUnit");
    axes.unit = unit.empty() || unit == "\xC2\xB5m" || unit == "&#181;m" ? "um" : unit;
    axes.spacing = {step_or_one(attribute(pixels, "PhysicalSizeX")), step_or_one(attribute(pixels, "PhysicalSizeY"))};
    if (axes.slices > 1) axes.spacing.push_back(step_or_one(attribute(pixels, "PhysicalSizeZ")));
  }
  return axes;
}

/// tifffile notes the array's shape, slowest axis first, and sometimes the axes' letters.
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

}  // namespace

bool is_ome(std::string_view description) {
  return description.find("<OME") != std::string_view::npos || description.find(":OME") != std::string_view::npos;
}

PageAxes describe_pages(std::string_view description, i64 pages, const Shape& page, i64 samples,
                        const std::optional<Resolution>& resolution, const Warn& warn) {
  if (description.starts_with("ImageJ=") || description.starts_with("SCIFIO="))
    return describe_imagej(description, pages, resolution);
  if (is_ome(description)) return describe_ome(description, pages, samples, warn);
  if (description.starts_with(R"({"shape":)"))
    return describe_shaped(description, pages, static_cast<f64>(page.pixels()) * static_cast<f64>(samples), warn);
  return {.slices = pages};
}

}  // namespace sumac::io
