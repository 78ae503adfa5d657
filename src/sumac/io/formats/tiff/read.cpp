// Reads TIFF: a series of equal pages, as slices and channels.
#include <algorithm>
#include <cmath>

#include "sumac/io/array.hpp"
#include "sumac/io/formats/tiff/read_series.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// Adds the page that the handle is on, and checks that every strip or tile of it lies within the file.
void add_page(const Tiff& tiff, Series& series) {
  TIFF* handle = tiff.get();
  const PageKind& kind = series.kind;
  const Blocks blocks = Blocks::of(tiff, kind);
  const std::size_t file_size = tiff.source().bytes.size();
  // libtiff makes up blocks for whatever size a header claims, where a file must list the place and size of each.
  require_bytes(file_size, static_cast<f64>(blocks.count) * 2 * sizeof(u16));
  bool contiguous = !blocks.tiled && !blocks.is_compressed && !blocks.is_reversed;
  const u64 start = TIFFGetStrileOffset(handle, 0);
  u64 end = start;
  for (u32 block = 0; block < blocks.count; ++block) {
    const u64 offset = TIFFGetStrileOffset(handle, block);
    const u64 size = TIFFGetStrileByteCount(handle, block);
    require_bytes(file_size, static_cast<f64>(offset) + static_cast<f64>(size));
    contiguous &= offset == end;
    end = offset + size;
    series.largest_stored = std::max(series.largest_stored, size);
  }
  const f64 page_bytes = static_cast<f64>(TIFFScanlineSize64(handle)) * static_cast<f64>(kind.shape.height) *
                         (kind.separate_planes ? kind.samples : 1);
  contiguous &= static_cast<f64>(end - start) == page_bytes;
  series.pages.push_back({TIFFCurrentDirOffset(handle), contiguous ? std::optional<i64>(start) : std::nullopt});
  if (blocks.bytes >= series.blocks.bytes) series.blocks = blocks;
  series.has_lines &= blocks.has_lines;
}

std::vector<Series> find_series(Tiff& tiff) {
  std::vector<Series> found;
  for (;;) {
    const PageKind kind = PageKind::of(tiff);
    const bool auxiliary = (tiff.field<u32>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
    auto series = std::ranges::find_if(
        found, [&](const Series& other) { return other.kind == kind && other.is_auxiliary == auxiliary; });
    if (series == found.end()) series = found.insert(series, {kind, auxiliary});
    add_page(tiff, *series);
    if (TIFFLastDirectory(tiff.get()) != 0) break;
    tiff.check_directory(TIFFReadDirectory(tiff.get()) == 1);
  }
  if (!std::ranges::all_of(found, &Series::is_auxiliary)) std::erase_if(found, std::mem_fn(&Series::is_auxiliary));
  return found;
}

Series choose_series(std::vector<Series> found, const ReadOptions& options) {
  std::vector<std::string> labels;
  labels.reserve(found.size());
  for (const Series& series : found) {
    labels.push_back(fmt::format("part {} ({} page{} of {})", labels.size(), series.pages.size(),
                                 series.pages.size() == 1 ? "" : "s", to_string(series.kind.shape)));
  }
  const i64 part = options.part.empty() ? 0 : parse_integer(options.part).value_or(-1);
  if (part < 0 || part >= std::ssize(found))
    throw UsageError("it has no part {}, only {}", excerpt(options.part), some_of(labels));
  if (options.part.empty() && found.size() > 1) {
    options.warn(fmt::format("its pages differ in size or type. Reading {} only; --part chooses {}", labels[0],
                             some_of(std::span(labels).subspan(1))));
  }
  return std::move(found[part]);
}

/// The whole series as one array, if its pages are uncompressed and evenly spaced.
std::optional<Layout> layout_of(const Series& series, const PageAxes& axes, bool big_endian) {
  const PageKind& kind = series.kind;
  const std::vector<Page>& pages = series.pages;
  if (!kind.is_plain() || (axes.groups > 1 && kind.samples > 1)) return std::nullopt;
  if (!std::ranges::all_of(pages, [](const Page& page) { return page.data_offset.has_value(); })) return std::nullopt;
  Layout layout = Layout::interleaved(kind.shape, kind.separate_planes ? 1 : kind.samples, kind.dtype());
  if (kind.separate_planes) layout.channel_step = layout.steps[2];
  layout.offset = *pages[0].data_offset;
  layout.big_endian = big_endian;
  // A large ImageJ stack has one directory, and its other pages follow the first.
  const i64 page_step = pages.size() > 1 ? *pages[1].data_offset - layout.offset
                                         : layout.steps[2] * (kind.separate_planes ? kind.samples : 1);
  for (i64 page = 0; page < std::ssize(pages); ++page) {
    if (*pages[page].data_offset != layout.offset + page * page_step) return std::nullopt;
  }
  layout.steps[2] = axes.slice_step * page_step;
  if (axes.groups > 1) layout.channel_step = axes.group_step * page_step;
  return layout;
}

PageAxes choose_axes(const std::string& description, const Series& series, const Geometry& geometry,
                     const ReadOptions& options) {
  const i64 pages = std::ssize(series.pages);
  if (options.axes.empty())
    return describe_pages(description, pages, series.kind.shape, series.kind.samples, geometry.resolution,
                          options.warn);
  if (options.axes != "zyx" && options.axes != "cyx") {
    throw UsageError("for TIFF, --axes is zyx to read pages as slices, or cyx to read them as channels; not {}",
                     excerpt(options.axes));
  }
  // A lone directory may stand for a whole stack.
  const PageAxes described =
      pages == 1 ? describe_pages(description, 1, series.kind.shape, series.kind.samples, {}, options.warn)
                 : PageAxes{.slices = pages};
  const i64 count = described.slices * described.groups;
  return options.axes == "zyx" ? PageAxes{.slices = count} : PageAxes{.groups = count};
}

Decoder open_tiff(const Source& source, const ReadOptions& options) {
  Tiff tiff(source);
  const bool starts_as_ome = is_ome(tiff.text(TIFFTAG_IMAGEDESCRIPTION));
  Series series = choose_series(find_series(tiff), options);
  series.kind.require_single_reading();
  tiff.go_to(series.pages.front().directory);
  if (tiff.field<u32>(TIFFTAG_IMAGEDEPTH) > 1)
    throw Error("it keeps a volume in one page, which is not read. Save it as a stack");
  const std::string description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
  if (series.is_auxiliary) options.warn("it has only previews and masks. A full image in a SubIFD is not read");
  if (starts_as_ome && !is_ome(description) && series.pages.size() > 1 && options.axes.empty())
    options.warn("only its first OME image is described, so this part's pages are read as slices; see --axes");
  Geometry geometry = tiff.geometry();
  const PageAxes axes = choose_axes(description, series, geometry, options);
  geometry.spacing = axes.spacing;
  geometry.unit = axes.unit;

  Decoder decoder;
  ImageInfo& info = decoder.info;
  info = checked_info({series.kind.shape.width, series.kind.shape.height, axes.slices},
                      axes.groups * series.kind.channels(), series.kind.dtype());
  series.blocks.require_plausible(series.kind.shape);
  info.geometry = std::move(geometry);
  if (axes.channel_names.size() == info.channels.size()) info.channels = axes.channel_names;
  Notes::parse(description).apply_to(info);
  const std::string nodata(trim(tiff.text(TIFFTAG_GDAL_NODATA)));
  if (const auto number = parse_number(nodata); number && !(std::isnan(*number) && info.meaning.nodata))
    info.meaning.nodata = {nodata};
  decoder.matches_like_gdal = true;
  if (series.kind.photometric == PHOTOMETRIC_MINISWHITE && !series.kind.is_inverted()) {
    options.warn("its floats are marked min-is-white, but have no white to invert about. They are read as stored");
  }
  const std::optional<Layout> layout = layout_of(series, axes, TIFFIsBigEndian(tiff.get()) != 0);
  if (axes.slices * axes.groups > std::ssize(series.pages) && (series.pages.size() > 1 || !layout)) {
    throw Error("the file is cut short: it has {} of its {} pages. Copy or export it again", series.pages.size(),
                axes.slices * axes.groups);
  }
  if (layout) {
    decoder.start = std::bind_front(decode_stored, source, *layout);
  } else {
    decoder.start = std::bind_front(decode_series, source, std::move(series), axes, nodata);
  }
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
