#include "sumac/io/formats/tiff/ome.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>

#include "sumac/io/formats/tiff/tags.hpp"
#include "sumac/io/formats/tiff/xml.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// An attribute that holds the XML of one image, with its instrument and annotations but without its pages.
constexpr const char* kOmeXml = "OME";
constexpr const char* kMicrometre = "\u00b5m";

bool is_named(const pugi::xml_node& node, std::string_view name) {
  const std::string_view whole = node.name();
  return whole.substr(whole.find(':') + 1) == name;
}

/// With any prefix.
std::vector<pugi::xml_node> children_named(const pugi::xml_node& parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent) {
    if (is_named(child, name)) found.push_back(child);
  }
  return found;
}

void remove_children(pugi::xml_node parent, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const pugi::xml_node& child : children_named(parent, name)) parent.remove_child(child);
  }
}

std::string_view value_of(const pugi::xml_node& node, const std::string& attribute) {
  return trim(node.attribute(attribute.c_str()).value());
}

i64 count_of(const pugi::xml_node& node, const std::string& attribute, i64 otherwise) {
  const std::string_view text = value_of(node, attribute);
  const i64 count = text.empty() ? otherwise : integer_in(text, "OME description");
  if (count < 0) throw Error("its OME description is damaged: {} is {}", attribute, count);
  return count;
}

/// An image's Pixels element, and the pages that the file has of it.
class OmePlanes {
 public:
  /// `next_page` is where an image without TiffData starts.
  OmePlanes(pugi::xml_node pixels, const std::string& file_name, std::span<const i64> samples, i64 next_page)
      : pixels_(pixels), order_(value_of(pixels, "DimensionOrder")) {
    if (!std::ranges::is_permutation(order_, std::string_view("XYZCT")) || !order_.starts_with("XY"))
      throw Error("its OME description is damaged: its DimensionOrder is {}", excerpt(order_));
    order_.erase(0, 2);
    std::vector<pugi::xml_node> runs = children_named(pixels, "TiffData");
    const bool is_listed = !runs.empty();
    std::erase_if(runs, [&](const pugi::xml_node& run) { return !is_in_file(run, file_name); });
    const i64 pages = std::ssize(samples);
    const i64 first_page = runs.empty() ? next_page : count_of(runs.front(), "IFD", 0);
    samples_ = samples[std::min(first_page, pages - 1)];
    for (const char letter : order_) {
      const i64 length = length_or_one(value_of(pixels, fmt::format("Size{}", letter)));
      lengths_.push_back(letter == 'C' ? std::max<i64>(length / samples_, 1) : length);
    }
    const auto add = [&](i64 plane, i64 page, i64 count) {
      for (; count > 0 && page < pages && plane < size(); --count) pages_[plane++] = page++;
    };
    if (!is_listed) add(0, next_page, pages);
    for (const pugi::xml_node& run : runs)
      add(first_plane(run), count_of(run, "IFD", 0),
          count_of(run, "PlaneCount", run.attribute("IFD").empty() ? pages : 1));
  }

  std::vector<i64> pages() const {
    std::vector<i64> numbers;
    numbers.reserve(pages_.size());
    for (const auto& [plane, page] : pages_) numbers.push_back(page);
    return numbers;
  }

  Description describe(const Warn& warn) const {
    // A data set of many files may have a channel or a time point in each.
    std::array<std::set<i64>, 3> present;
    for (const auto& [plane, page] : pages_) {
      for (i64 axis = 0, rest = plane; axis < 3; rest /= lengths_[axis++])
        present.at(axis).insert(rest % lengths_[axis]);
    }
    const std::vector lengths = {std::ssize(present[0]), std::ssize(present[1]), std::ssize(present[2])};
    const i64 count = std::ssize(pages_);
    const bool is_block = lengths[0] * lengths[1] * lengths[2] == count;
    if (count < size()) {
      warn(fmt::format("it holds {} of the {} planes of an OME image{}", count, size(),
                       is_block ? "" : ", and they are read as slices"));
    }
    if (!is_block) return {{.slices = count}};
    Description result{from_axes(order_, lengths)};
    const std::vector<pugi::xml_node> channels = children_named(pixels_, "Channel");
    for (const i64 channel : present.at(order_.find('C'))) {
      if (samples_ == 1)
        result.channel_names.emplace_back(channel < std::ssize(channels) ? value_of(channels[channel], "Name") : "");
    }
    if (!value_of(pixels_, "PhysicalSizeX").empty()) {
      for (const char axis : std::string_view(result.axes.all_slices() > 1 ? "XYZ" : "XY")) {
        const std::string_view size = value_of(pixels_, fmt::format("PhysicalSize{}", axis));
        const std::string_view unit = value_of(pixels_, fmt::format("PhysicalSize{}Unit", axis));
        result.spacing.push_back(step_or_one(size));
        // Some writers give the sign for micro in Latin-1.
        const bool is_micrometre = unit.empty() || unit == kMicrometre || unit == "\xb5m";
        result.units.emplace_back(size.empty() ? "" : is_micrometre ? "um" : unit);
      }
    }
    if (count == size() && std::string_view(pixels_.name()) == "Pixels" && is_named(pixels_.parent(), "Image"))
      result.attributes.push_back({kTiff, kOmeXml, own_xml(), {.channels = true, .extent = true}});
    return result;
  }

 private:
  i64 size() const { return lengths_[0] * lengths_[1] * lengths_[2]; }

  /// A file may have been renamed, so its UUID counts for more.
  static bool is_in_file(const pugi::xml_node& run, const std::string& file_name) {
    const std::vector<pugi::xml_node> files = children_named(run, "UUID");
    if (files.empty()) return true;
    const std::string_view own = value_of(run.root().first_child(), "UUID");
    if (!own.empty()) return trim(files.front().child_value()) == own;
    const std::string_view name = value_of(files.front(), "FileName");
    const auto is_of_another = [&](const pugi::xml_node& node) {
      return is_named(node, "UUID") && value_of(node, "FileName") != name;
    };
    return name == file_name || run.root().find_node(is_of_another).empty();
  }

  i64 first_plane(const pugi::xml_node& run) const {
    i64 plane = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const i64 first = count_of(run, fmt::format("First{}", order_[axis]), 0);
      if (first >= lengths_[axis]) return size();
      plane = plane * lengths_[axis] + first;
    }
    return plane;
  }

  std::string own_xml() const {
    const pugi::xml_node image = pixels_.parent();
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("OME");
    for (const pugi::xml_attribute& attribute : image.parent().attributes()) root.append_copy(attribute);
    root.remove_attribute("UUID");
    for (const pugi::xml_node& child : image.parent()) {
      if (child == image || !is_named(child, "Image")) root.append_copy(child);
    }
    // These refer to the other images.
    if (children_named(image.parent(), "Image").size() > 1)
      remove_children(root, {"Project", "Dataset", "Folder", "Plate", "Screen"});
    remove_children(root.child("Image").child("Pixels"), {"TiffData", "BinData", "MetadataOnly"});
    return xml_text(root);
  }

  pugi::xml_node pixels_;
  /// The letters of the axes that run across pages, fastest first, and their lengths.
  std::string order_;
  std::vector<i64> lengths_;
  i64 samples_ = 1;
  /// By the plane's number.
  std::map<i64, i64> pages_;
};

std::string type_name(DType type) {
  if (is_float(type)) return type == DType::F32 ? "float" : "double";
  return fmt::format("{}int{}", is_signed(type) ? "" : "u", 8 * size_of(type));
}

void set_spacing(pugi::xml_node pixels, const Geometry& geometry, std::size_t axes) {
  for (std::size_t axis = 0; axis < std::min(geometry.spacing.size(), axes); ++axis) {
    const std::string& unit = axis < geometry.axis_units.size() ? geometry.axis_units[axis] : geometry.unit;
    // A size without a unit would be taken for micrometres.
    for (const char* known : {"pm", "\u00c5", "nm", kMicrometre, "mm", "cm", "dm", "m", "km", "in", "ft"}) {
      if (unit_ratio(unit, known) != 1.0 || !(geometry.spacing[axis] > 0)) continue;
      set_attribute(pixels, fmt::format("PhysicalSize{}", "XYZ"[axis]), geometry.spacing[axis]);
      set_attribute(pixels, fmt::format("PhysicalSize{}Unit", "XYZ"[axis]), known);
    }
  }
}

void set_channels(pugi::xml_node pixels, const ImageInfo& info, i64 groups) {
  if (std::ssize(children_named(pixels, "Channel")) != groups) {
    remove_children(pixels, {"Channel", "Plane"});
    for (i64 group = groups - 1; group >= 0; --group)
      set_attribute(pixels.prepend_child("Channel"), "ID", fmt::format("Channel:0:{}", group));
  }
  const std::vector<std::string> names = own_channel_names(info);
  const std::vector<pugi::xml_node> channels = children_named(pixels, "Channel");
  for (i64 group = 0; group < groups; ++group) {
    set_attribute(channels[group], "SamplesPerPixel", std::ssize(names) / groups);
    if (groups == std::ssize(names) && !names[group].empty()) set_attribute(channels[group], "Name", names[group]);
  }
  const pugi::xml_node run = pixels.insert_child_after("TiffData", channels.back());
  set_attribute(run, "IFD", 0);
  set_attribute(run, "PlaneCount", groups * info.shape.depth);
}

}  // namespace

bool is_ome(std::string_view description) {
  return trim(without_byte_order_mark(description)).starts_with('<') &&
         (description.find("<OME") != std::string_view::npos || description.find(":OME") != std::string_view::npos);
}

std::vector<OmeImage> ome_images(std::string_view xml, const std::string& file_name, std::span<const i64> samples,
                                 const Warn& warn) {
  const auto document = std::make_shared<pugi::xml_document>();
  if (const pugi::xml_parse_result parsed = load_xml(*document, xml); !parsed) {
    throw Error("its OME description is damaged ({}). Read its pages as slices with --axes zyx",
                lower_case(parsed.description()));
  }
  std::vector<pugi::xml_node> parents = children_named(document->document_element(), "Image");
  parents.push_back(document->document_element());
  std::vector<OmeImage> images;
  for (const pugi::xml_node& parent : parents) {
    for (const pugi::xml_node& pixels : children_named(parent, "Pixels")) {
      const OmePlanes planes(pixels, file_name, samples, images.empty() ? 0 : images.back().pages.back() + 1);
      const auto describe = [document, planes](const Warn& remark) { return planes.describe(remark); };
      if (!planes.pages().empty()) images.push_back({std::string(value_of(parent, "Name")), planes.pages(), describe});
    }
  }
  if (images.empty() && samples.size() > 1)
    warn("its OME description is in another file, so all its pages are read as slices");
  return images;
}

std::string ome_description(const ImageInfo& info, i64 groups, const std::string& notes) {
  const i64 frames = std::max<i64>(time_points_of(info), 1);
  const i64 slices = info.shape.depth / frames;
  pugi::xml_document document;
  load_xml(document, find_attribute(info.meaning.attributes, kTiff, kOmeXml).value_or(""));
  pugi::xml_node pixels = document.child("OME").child("Image").child("Pixels");
  if (pixels.empty()) {
    load_xml(document, R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="sumac">)"
                       R"(<Image ID="Image:0"><Pixels ID="Pixels:0"/></Image></OME>)");
    pixels = document.child("OME").child("Image").child("Pixels");
    set_spacing(pixels, info.geometry, frames > 1 && slices == 1 ? 2 : 3);
  }
  if (value_of(pixels, "Type") != type_name(info.dtype)) pixels.remove_attribute("SignificantBits");
  set_attribute(pixels, "DimensionOrder", "XYCZT");
  set_attribute(pixels, "Type", type_name(info.dtype));
  set_attribute(pixels, "SizeX", info.shape.width);
  set_attribute(pixels, "SizeY", info.shape.height);
  set_attribute(pixels, "SizeZ", slices);
  set_attribute(pixels, "SizeC", info.channels.size());
  set_attribute(pixels, "SizeT", frames);
  if (!pixels.attribute("BigEndian").empty()) set_attribute(pixels, "BigEndian", false);
  if (!pixels.attribute("Interleaved").empty())
    set_attribute(pixels, "Interleaved", groups < std::ssize(info.channels));
  set_channels(pixels, info, groups);

  std::string comment = notes;
  for (std::size_t at = 0; (at = comment.find("--", at)) != std::string::npos;) comment.replace(at, 2, "%2D%2D");
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?><!--\n{}-->{}", comment,
                     xml_text(document.child("OME")));
}

}  // namespace sumac::io
