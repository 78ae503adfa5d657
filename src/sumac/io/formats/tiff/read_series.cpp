#include "sumac/io/formats/tiff/read_series.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "sumac/io/array.hpp"

namespace sumac::io {
namespace {

/// Larger strips are not left for the bands to follow.
constexpr u64 kLargeStrip = 4 << 20;

/// A handle of libtiff's, which serves one thread at a time, and the page that it is on.
class Worker {
 public:
  Worker(const Source& source, Tiff::Reading reading) : tiff_(source, reading) {}

  PageDecoder& on(const Page& page, bool as_stored, std::string_view nodata) {
    if (!decoder_ || TIFFCurrentDirOffset(tiff_.get()) != page.directory) {
      decoder_.reset();
      tiff_.go_to(page.directory);
      decoder_.emplace(tiff_, as_stored, nodata);
    }
    return *decoder_;
  }

 private:
  Tiff tiff_;
  std::optional<PageDecoder> decoder_;
};

class SeriesDecoder {
 public:
  SeriesDecoder(Source source, PageSeries series, PageAxes axes, std::string nodata, const Request& request)
      : source_(std::move(source)),
        series_(std::move(series)),
        axes_(axes),
        nodata_(std::move(nodata)),
        box_(request.box),
        first_page_(request.frame * axes.frame_step) {
    for (const std::size_t channel : request.channels) units_.insert(unit_of(static_cast<i64>(channel)));
  }

  /// Threads share out the strips or tiles.
  Decoding by_blocks(u64 max_memory) {
    const Blocks& blocks = series_.blocks;
    const bool in_rows = !box_.shape.is_volume();
    const i64 in_layer = std::ssize(units_) * blocks.across(box_).count * (in_rows ? 1 : blocks.down(box_).count);
    const i64 layers = in_rows ? blocks.down(box_).count : box_.shape.depth;
    const u64 worker_bytes = blocks.bytes + series_.largest_stored + handle_bytes();
    const auto affordable = static_cast<i64>(spare_memory(max_memory) / worker_bytes);
    const i64 workers = std::clamp<i64>(affordable, 1, std::min<i64>(thread_count(), in_layer * layers));
    workers_.resize(workers);
    const i64 grain = in_rows ? blocks.shape.height : 1;
    const bool reads_ahead = workers > in_layer || (!blocks.tiled && blocks.bytes > kLargeStrip);
    return {.grain = grain,
            .layers_at_once = reads_ahead ? divide_up(workers, in_layer) * grain : 1,
            .working_bytes = source_.resident_bytes() + workers * worker_bytes};
  }

  /// Each unit has a worker of its own, which keeps its place within a strip.
  Decoding by_lines() {
    constexpr u64 kCodecBytes = 1 << 20;
    const Blocks& blocks = series_.blocks;
    workers_.resize(units_.size());
    // libtiff copies a whole strip to reverse its bits.
    const u64 copied = blocks.is_reversed ? series_.largest_stored : 0;
    const u64 worker_bytes = blocks.bytes / blocks.shape.height + copied + kCodecBytes + handle_bytes();
    const u64 running = std::min<u64>(units_.size(), thread_count());
    return {
        .checks_at_end = true,
        .working_bytes = units_.size() * worker_bytes + (source_.file ? running : 1) * Trail::resident_bytes(source_)};
  }

  void read_blocks(const Box& box, Planes planes) {
    // Each page is cut into as many shares as balance the threads.
    const i64 workers = std::ssize(workers_);
    const i64 pages = box.shape.depth * std::ssize(units_);
    const i64 in_page = series_.blocks.across(box).count * series_.blocks.down(box).count;
    const i64 shares = std::min(in_page, divide_up(4 * workers, pages));
    const std::vector<Unit> units(units_.begin(), units_.end());
    std::atomic<i64> next = 0;
    for_each_band(std::min(workers, pages * shares), 1, [&](Band worker) {
      for (i64 item = next++; item < pages * shares; item = next++) {
        const Unit& unit = units[item / shares % units.size()];
        const i64 z = item / shares / std::ssize(units);
        if (const std::optional<PageTarget> target = target_of(box, planes, z, unit))
          decoder_for(worker.first, box.corner[2] + z, unit, Tiff::Reading::Copied)
              .decode_blocks(*target, item % shares, shares);
      }
    });
  }

  void read_lines(const Box& box, Planes planes) {
    const std::vector<Unit> units(units_.begin(), units_.end());
    const bool is_last = box.corner[1] + box.shape.height == box_.corner[1] + box_.shape.height;
    for_each_band(std::ssize(units), 1, [&](Band worker) {
      const Unit& unit = units[worker.first];
      for (i64 z = 0; z < box.shape.depth; ++z) {
        const std::optional<PageTarget> target = target_of(box, planes, z, unit);
        if (!target && !workers_[worker.first]) return;
        PageDecoder& decoder = decoder_for(worker.first, box.corner[2] + z, unit, Tiff::Reading::Mapped);
        if (target) decoder.decode_lines(*target);
        if (is_last) decoder.finish_strip();
      }
    });
  }

 private:
  /// What decodes apart from the rest of a slice: a page, or a plane of one.
  struct Unit {
    i64 group;
    i64 plane;

    auto operator<=>(const Unit&) const = default;
  };

  Unit unit_of(i64 channel) const {
    const PageKind& kind = series_.kind;
    return {channel / kind.channels(), kind.has_planes_apart() ? channel % kind.channels() : 0};
  }

  /// A handle holds the place and size of every block in its page.
  u64 handle_bytes() const { return 2 * sizeof(u64) * series_.blocks.count; }

  /// Slice `z` of the box. Nothing if none of the unit's channels is wanted.
  std::optional<PageTarget> target_of(const Box& box, Planes planes, i64 z, const Unit& unit) const {
    const PageKind& kind = series_.kind;
    const Planes own =
        planes.subspan(unit.group * kind.channels() + unit.plane, kind.has_planes_apart() ? 1 : kind.channels());
    if (std::ranges::count(own, nullptr) == std::ssize(own)) return std::nullopt;
    PageTarget target{box, unit.plane, {own.begin(), own.end()}};
    for (std::byte*& plane : target.planes) {
      if (plane != nullptr) plane += z * box.shape.width * box.shape.height * size_of(kind.dtype());
    }
    return target;
  }

  PageDecoder& decoder_for(i64 worker, i64 slice, const Unit& unit, Tiff::Reading reading) {
    if (!workers_[worker]) workers_[worker] = std::make_unique<Worker>(source_, reading);
    return workers_[worker]->on(series_.pages[first_page_ + slice * axes_.slice_step + unit.group * axes_.group_step],
                                series_.kind.as_stored, nodata_);
  }

  Source source_;
  PageSeries series_;
  PageAxes axes_;
  std::string nodata_;
  Box box_;
  i64 first_page_;
  std::set<Unit> units_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

/// The whole series as one array, if its pages are uncompressed and evenly spaced.
std::optional<Layout> layout_of(const PageSeries& series, const PageAxes& axes, bool big_endian) {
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
  layout.frame_step = axes.frame_step * page_step;
  if (axes.groups > 1) layout.channel_step = axes.group_step * page_step;
  return layout;
}

}  // namespace

decltype(Decoder::start) series_starter(const Tiff& tiff, PageSeries series, const PageAxes& axes,
                                        const std::string& nodata) {
  const std::optional<Layout> layout = layout_of(series, axes, TIFFIsBigEndian(tiff.get()) != 0);
  if (axes.all_slices() * axes.groups > std::ssize(series.pages) && (series.pages.size() > 1 || !layout)) {
    throw Error("the file is cut short: it has {} of its {} pages. Copy or export it again", series.pages.size(),
                axes.all_slices() * axes.groups);
  }
  if (layout) return std::bind_front(decode_stored, tiff.source(), *layout);
  return std::bind_front(decode_series, tiff.source(), std::move(series), axes, nodata);
}

Decoding decode_series(const Source& source, PageSeries series, const PageAxes& axes, const std::string& nodata,
                       const Request& request) {
  // A strip inflates faster whole than by lines, but is then held as stored, as decoded and as planes.
  const Blocks& blocks = series.blocks;
  const bool is_faster_whole =
      blocks.is_compressed && series.largest_stored + 2 * blocks.bytes <= spare_memory(request.max_memory);
  const bool by_lines = series.has_lines && blocks.bytes > kLargeStrip && !is_faster_whole;
  const auto decoder = std::make_shared<SeriesDecoder>(source, std::move(series), axes, nodata, request);
  Decoding decoding = by_lines ? decoder->by_lines() : decoder->by_blocks(request.max_memory);
  decoding.read = std::bind_front(by_lines ? &SeriesDecoder::read_lines : &SeriesDecoder::read_blocks, decoder);
  return decoding;
}

}  // namespace sumac::io
