// Reads TIFF: a series of equal pages, as slices and channels.
#include <algorithm>

#include "sumac/io/formats/tiff_page.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

struct Page {
  u64 directory;
  /// Where its samples start, if they are uncompressed and in one piece.
  std::optional<i64> data_offset;
};

struct Series {
  PageKind kind;
  /// Previews, overviews and transparency masks.
  bool is_auxiliary;
  std::vector<Page> pages;
};

/// Also checks that every strip or tile lies within the file.
std::optional<i64> contiguous_data(const Tiff& tiff, const PageKind& kind, std::size_t file_size) {
  TIFF* handle = tiff.get();
  const bool tiled = TIFFIsTiled(handle) != 0;
  bool contiguous = !tiled && tiff.field<u16>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                    tiff.field<u16>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
  const u64 start = TIFFGetStrileOffset(handle, 0);
  u64 end = start;
  for (u32 block = 0, blocks = tiled ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle); block < blocks;
       ++block) {
    const u64 offset = TIFFGetStrileOffset(handle, block);
    const u64 size = TIFFGetStrileByteCount(handle, block);
    require_bytes(file_size, static_cast<f64>(offset) + static_cast<f64>(size));
    contiguous &= offset == end;
    end = offset + size;
  }
  const f64 page_bytes = static_cast<f64>(TIFFScanlineSize64(handle)) * static_cast<f64>(kind.shape.height) *
                         (kind.separate_planes ? kind.samples : 1);
  return contiguous && static_cast<f64>(end - start) == page_bytes ? std::optional<i64>(start) : std::nullopt;
}

std::vector<Series> find_series(Tiff& tiff, std::size_t file_size, u64 max_memory) {
  std::vector<Series> found;
  for (;;) {
    const PageKind kind = PageKind::of(tiff);
    const bool auxiliary = (tiff.field<u32>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
    auto series = std::ranges::find_if(
        found, [&](const Series& other) { return other.kind == kind && other.is_auxiliary == auxiliary; });
    if (series == found.end()) series = found.insert(series, {kind, auxiliary, {}});
    // libtiff makes up strips for whatever size a header claims, so one that cannot be true is stopped here.
    if (static_cast<f64>(kind.shape.width) * static_cast<f64>(kind.shape.height) / 8 > static_cast<f64>(file_size)) {
      require_memory(kind.shape, kind.samples, DType::U8, max_memory);
    }
    series->pages.push_back({TIFFCurrentDirOffset(tiff.get()), contiguous_data(tiff, kind, file_size)});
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

void go_to(Tiff& tiff, const Page& page) {
  tiff.check_directory(TIFFCurrentDirOffset(tiff.get()) == page.directory ||
                       TIFFSetSubDirectory(tiff.get(), page.directory) == 1);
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

std::vector<Buffer> decode_series(const Source& source, const Series& series, const PageAxes& axes,
                                  const Decoder& header, const ChannelList& channels) {
  const ImageInfo& info = header.info;
  std::vector<Buffer> planes(channels.size());
  for (Buffer& plane : planes) plane = Buffer::allocate(info.plane_bytes());
  const std::size_t slice_bytes = info.plane_bytes() / axes.slices;
  const i64 per_page = series.kind.channels();
  // Each task opens the file for itself, so there are only as many as balance the threads.
  const i64 pages = axes.slices * axes.groups;
  const i64 tasks = std::clamp<i64>(info.shape.pixels() / items_in_band(pixel_bytes(info)), 1, i64{4} * thread_count());
  const i64 parts = divide_up(tasks, pages);
  for_each_band(pages * parts, std::max<i64>(pages * parts / tasks, 1), [&](Band band) {
    Tiff tiff(source.text());
    for (i64 item = band.first; item < band.end(); ++item) {
      const i64 slice = item / parts / axes.groups;
      const i64 group = item / parts % axes.groups;
      std::vector<std::byte*> targets(per_page);
      for (std::size_t c = 0; c < channels.size(); ++c) {
        if (static_cast<i64>(channels[c]) / per_page == group)
          targets[channels[c] % per_page] = planes[c].data() + slice * slice_bytes;
      }
      if (std::ranges::count(targets, nullptr) == per_page) continue;
      go_to(tiff, series.pages[slice * axes.slice_step + group * axes.group_step]);
      decode_page(tiff, std::move(targets), header.nodata, item % parts, parts);
    }
  });
  return planes;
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
  Tiff tiff(source.text());
  const bool starts_as_ome = is_ome(tiff.text(TIFFTAG_IMAGEDESCRIPTION));
  Series series = choose_series(find_series(tiff, source.bytes.size(), options.max_memory), options);
  series.kind.require_single_reading();
  go_to(tiff, series.pages.front());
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
  info.geometry = std::move(geometry);
  if (axes.channel_names.size() == info.channels.size()) info.channels = axes.channel_names;
  Notes::parse(description).apply_to(info);
  decoder.nodata = trim(tiff.text(TIFFTAG_GDAL_NODATA));
  if (series.kind.photometric == PHOTOMETRIC_MINISWHITE && !series.kind.is_inverted()) {
    options.warn("its floats are marked min-is-white, but have no white to invert about. They are read as stored");
  }
  decoder.layout = layout_of(series, axes, TIFFIsBigEndian(tiff.get()) != 0);
  if (axes.slices * axes.groups > std::ssize(series.pages) && (series.pages.size() > 1 || !decoder.layout)) {
    throw Error("the file is cut short: it has {} of its {} pages. Copy or export it again", series.pages.size(),
                axes.slices * axes.groups);
  }
  decoder.decode = [source, series = std::move(series), axes, decoder](const ChannelList& channels) {
    return decode_series(source, series, axes, decoder, channels);
  };
  return decoder;
}

bool is_tiff(std::string_view bytes) {
  const u32 version = bytes.starts_with("II")   ? little_endian_at(bytes, 2, 2)
                      : bytes.starts_with("MM") ? big_endian_at(bytes, 2, 2)
                                                : 0;
  return version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG;
}

}  // namespace

const ImageCodec kTiff = {
    .recognises = is_tiff,
    .open = open_tiff,
    .takes_part = true,
    .takes_axes = true,
    .write = write_tiff,
    .longest_side = 0xffffffff,
    .holds_volumes = true,
    .objection =
        [](const ImageInfo& info) {
          return std::ssize(info.channels) > kMostChannels ? fmt::format("over {} channels", kMostChannels) : "";
        },
};

}  // namespace sumac::io
