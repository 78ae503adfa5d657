// Reads TIFF: a series of equal pages, as slices and channels.
#include <algorithm>

#include "sumac/io/array.hpp"
#include "sumac/io/formats/tiff/imagej.hpp"
#include "sumac/io/formats/tiff/ome.hpp"
#include "sumac/io/formats/tiff/read_mask.hpp"
#include "sumac/io/formats/tiff/read_meaning.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// What --part chooses.
struct Part {
  PageSeries series;
  std::optional<OmeImage> image = {};
};

/// The OME images, and then the other pages by their kind. Previews and masks count only if there is nothing else.
std::vector<Part> find_parts(const std::vector<PageSeries>& pages, const std::vector<OmeImage>& images) {
  std::vector<Part> parts;
  std::vector<bool> is_taken(pages.size());
  for (const OmeImage& image : images) {
    PageSeries series = pages[image.pages.front()];
    for (const i64 page : std::span(image.pages).subspan(1)) {
      if (pages[page].kind != series.kind)
        throw Error("the pages of one OME image differ in size or type. Ignore its description with --axes zyx");
      series.append(pages[page]);
    }
    for (const i64 page : image.pages) is_taken[page] = true;
    parts.push_back({std::move(series), image});
  }
  const bool has_image = !parts.empty() || !std::ranges::all_of(pages, &PageSeries::is_auxiliary);
  for (std::size_t i = 0; i < pages.size(); ++i) {
    if (is_taken[i] || (has_image && pages[i].is_auxiliary())) continue;
    const auto alike =
        std::ranges::find_if(parts, [&](const Part& part) { return !part.image && part.series.kind == pages[i].kind; });
    if (alike == parts.end()) {
      parts.push_back({pages[i]});
    } else {
      alike->series.append(pages[i]);
    }
  }
  return parts;
}

Part choose_part(std::vector<Part> parts, const ReadOptions& options) {
  std::vector<std::string> labels;
  labels.reserve(parts.size());
  i64 chosen = options.part.empty() ? 0 : parse_integer(options.part).value_or(-1);
  for (const auto& [series, image] : parts) {
    const std::string name = image ? image->name : "";
    if (chosen < 0 && name == options.part) chosen = std::ssize(labels);
    labels.push_back(fmt::format("part {} ({}{} page{} of {})", labels.size(), name.empty() ? "" : excerpt(name) + ", ",
                                 series.pages.size(), series.pages.size() == 1 ? "" : "s",
                                 to_string(series.kind.shape)));
  }
  if (chosen < 0 || chosen >= std::ssize(parts))
    throw UsageError("it has no part {}, only {}", excerpt(options.part), some_of(labels));
  if (options.part.empty() && parts.size() > 1) {
    options.warn(fmt::format("{}. Reading {} only; --part chooses {}",
                             parts[0].image ? "it holds more than one image" : "its pages differ in size or type",
                             labels[0], some_of(std::span(labels).subspan(1))));
  }
  return std::move(parts[chosen]);
}

Description describe_pages(const Tiff& tiff, const Part& part, const std::string& text, const Warn& warn) {
  const PageKind& kind = part.series.kind;
  const i64 pages = std::ssize(part.series.pages);
  if (part.image) return part.image->describe(warn);
  if (is_imagej(text)) return describe_imagej(tiff, text, pages, kind);
  const f64 page_samples = static_cast<f64>(kind.shape.width) * static_cast<f64>(kind.shape.height) * kind.samples;
  return {is_shaped(text) ? describe_shaped(text, pages, page_samples, warn) : PageAxes{.slices = pages}};
}

Description choose_axes(const Tiff& tiff, const Part& part, const std::string& text, const ReadOptions& options) {
  if (options.axes.empty()) return describe_pages(tiff, part, text, options.warn);
  if (options.axes != "zyx" && options.axes != "cyx" && options.axes != "tyx") {
    throw UsageError("for TIFF, --axes is zyx to read pages as slices, cyx as channels or tyx as time points; not {}",
                     excerpt(options.axes));
  }
  // A lone directory may stand for a whole stack.
  const i64 pages = std::ssize(part.series.pages);
  const PageAxes described =
      pages == 1 ? describe_pages(tiff, part, text, options.warn).axes : PageAxes{.slices = pages};
  const i64 count = described.all_slices() * described.groups;
  if (options.axes == "tyx") return {{.frames = count, .frame_step = 1}};
  return {options.axes == "zyx" ? PageAxes{.slices = count} : PageAxes{.groups = count}};
}

void require_readable(const Tiff& tiff, const PageSeries& series, bool is_geo) {
  series.kind.require_single_reading();
  if (tiff.field<u32>(TIFFTAG_IMAGEDEPTH) > 1)
    throw Error("it keeps a volume in one page, which is not read. Save it as a stack");
  if (!series.damage.empty()) throw Error("{}. Copy or export the file again", series.damage);
  if (series.has_sparse_strips && !is_geo) throw Error("a strip is missing. Copy or export the file again");
}

void warn_of_inversion(const Tiff& tiff, const PageKind& kind, const std::string& text, const Warn& warn) {
  if (kind.photometric != PHOTOMETRIC_MINISWHITE || kind.as_stored) return;
  if (!kind.is_inverted())
    warn("its floats are marked min-is-white, but have no white to invert about. They are read as stored");
  if (kind.bits == 1 && (is_shaped(text) || tiff.text(TIFFTAG_SOFTWARE).starts_with("tifffile")))
    warn(
        "tifffile marked it min-is-white, so true reads as 0 and false as 255. Give --raw for the array as it was "
        "saved");
}

/// Where the file's own description has no time axis, sumac's notes may. Time points without slices of their own are
/// slices, unless the options ask for time.
void settle_time(Description& description, const Notes& notes, const ReadOptions& options) {
  PageAxes& axes = description.axes;
  if (const i64 noted = notes.frames();
      noted > 0 && axes.frames == 0 && axes.slices % noted == 0 && options.axes.empty()) {
    axes.frames = noted;
    axes.slices /= noted;
    axes.frame_step = axes.slices * axes.slice_step;
  }
  if (axes.frames < 2 || axes.slices > 1) return;
  if (options.takes_time() || !options.axes.empty()) {
    description.spacing.resize(std::min<std::size_t>(description.spacing.size(), 2));
    description.units.resize(description.spacing.size());
    return;
  }
  if (options.each == Each::Nothing) options.warn(kTimesAsSlices);
  axes.slices = std::exchange(axes.frames, 0);
  axes.slice_step = std::exchange(axes.frame_step, 0);
  axes.slices_are_times = true;
}

Decoder open_tiff(const Source& source, const ReadOptions& options) {
  Tiff tiff(source);
  const std::string first_text = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
  const std::vector<PageSeries> pages = list_pages(tiff);
  std::vector<OmeImage> images;
  if (is_ome(first_text) && options.axes.empty()) {
    std::vector<i64> samples(pages.size());
    std::ranges::transform(pages, samples.begin(), [](const PageSeries& page) { return page.kind.samples; });
    images = ome_images(first_text, source.path.filename(), samples, options.warn);
  }
  Part part = choose_part(find_parts(pages, images), options);
  PageKind& kind = part.series.kind;
  tiff.go_to(part.series.pages.front().directory);
  const std::string text = part.image ? first_text : tiff.text(TIFFTAG_IMAGEDESCRIPTION);
  const Notes notes = Notes::parse(text);
  const bool is_geo = is_geotiff(tiff);
  kind.as_stored = options.raw || is_geo || is_imagej(text) || is_ome(first_text) || notes.get("version");
  require_readable(tiff, part.series, is_geo);
  if (part.series.is_auxiliary() && !part.image) options.warn("it has only previews and masks");
  warn_of_inversion(tiff, kind, text, options.warn);

  Description description = choose_axes(tiff, part, text, options);
  settle_time(description, notes, options);
  const PageAxes& axes = description.axes;
  const Scale scale = is_imagej(text) && !is_float(kind.dtype()) ? imagej_scale(text) : Scale{};
  const bool is_shifted = scale == kImagejSigned && kind.dtype() == DType::U16 && !options.raw;
  Decoder decoder;
  ImageInfo& info = decoder.info;
  info = checked_info({kind.shape.width, kind.shape.height, axes.slices}, axes.groups * kind.channels(),
                      is_shifted ? DType::I16 : kind.dtype());
  checked_info({kind.shape.width, kind.shape.height, axes.all_slices()}, std::ssize(info.channels), info.dtype);
  part.series.blocks.require_plausible(kind.shape);
  info.geometry = tiff.geometry();
  info.geometry.spacing = description.spacing;
  set_units(info.geometry, description.units);
  decoder.contents.frames = axes.frames;
  notes.apply_to(info, decoder.frames());
  read_meaning(tiff, kind, description, is_shifted ? Scale{} : scale, info, options.warn);

  decoder.matches_like_gdal = true;
  decoder.seeks_slices = true;
  const bool is_mask_itself = part.series.is_mask;
  decoder.start = series_starter(tiff, std::move(part.series), axes, std::string(trim(tiff.text(TIFFTAG_GDAL_NODATA))));
  if (is_shifted) flip_stored_signs(decoder);
  if (axes.all_slices() == 1 && !is_mask_itself) apply_mask_band(decoder, source, pages, is_geo, options);
  return decoder;
}

bool is_tiff(std::string_view bytes) {
  const u32 version = bytes.starts_with("II")   ? little_endian_at(bytes, 2, 2)
                      : bytes.starts_with("MM") ? big_endian_at(bytes, 2, 2)
                                                : 0;
  return version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG;
}

}  // namespace

const ReadCodec kTiffReader = {
    .recognises = is_tiff,
    .open = open_tiff,
    .takes_part = true,
    .takes_axes = true,
};

}  // namespace sumac::io
