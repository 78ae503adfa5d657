// --stack: files as the slices of a volume.
#include <algorithm>
#include <atomic>
#include <memory>

#include "sumac/core/alignment.hpp"
#include "sumac/core/natural_order.hpp"
#include "sumac/io/decoder.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/read_ahead.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

void require_same_slices(const ImageInfo& first, const ImageInfo& slice) {
  if (slice.shape.is_volume())
    throw Error("{}: --stack takes 2D images, and this is {}", slice.source, to_string(slice.shape));
  if (slice.shape == first.shape && slice.channels.size() == first.channels.size())
    return require_same_window(first, slice);
  throw Error("--stack needs slices of one size, but {} is {} with channels {} and {} is {} with {}", first.source,
              to_string(first.shape), some_of(first.channels), slice.source, to_string(slice.shape),
              some_of(slice.channels));
}

/// What the first slice says of its samples holds for the volume only if each slice says the same.
void keep_shared_meaning(ImageInfo& first, const ImageInfo& slice, const Warn& warn) {
  const auto same_scale = [&](const std::string& own, const std::string& other) {
    return first.meaning.of(own).scale == slice.meaning.of(other).scale;
  };
  const bool agrees =
      first.meaning.colours == slice.meaning.colours && std::ranges::equal(first.channels, slice.channels, same_scale);
  if (!agrees && (first.meaning.is_scaled() || slice.meaning.is_scaled()))
    warn(fmt::format("{}: its scale and offset are not those of {}, so none are kept; see --scaled", slice.source,
                     first.source));
  first.meaning = first.meaning.after({.samples = !agrees, .extent = true}, first.channels);
}

/// There may be more files than can be open at once, so each is opened for its header, and again for its pixels.
class Stack {
 public:
  Stack(std::span<const std::filesystem::path> paths, const ReadOptions& options) : options_(options) {
    for (const std::filesystem::path& path : paths) add(path, paths.size());
    const auto affordable = static_cast<i64>(spare_memory(options.max_memory) / std::max<u64>(slice_bytes_, 1));
    workers_ = std::clamp<i64>(affordable, 1, std::min<i64>(thread_count(), std::ssize(paths)));
  }

  i64 workers() const { return workers_; }
  u64 working_bytes() const { return kept_bytes_ + workers_ * slice_bytes_; }

  ImageInfo info() const {
    std::vector<DType> types(slices_.size());
    std::ranges::transform(slices_, types.begin(), &Slice::dtype);
    const auto highest = [](const Slice& slice) { return highest_of(slice.type_in_file.value_or(slice.dtype)); };
    ImageInfo info = first_;
    info.shape.depth = std::ssize(slices_);
    info.dtype = common_type(types);
    info.reading.type = std::ranges::max_element(slices_, {}, highest)->type_in_file;
    return info;
  }

  void read_into(DType dtype, Band band, std::span<const Buffer> planes) const {
    std::atomic<i64> next = 0;
    for_each_band(std::min(workers_, band.count), 1, [&](Band /*worker*/) {
      for (i64 z = next++; z < band.count; z = next++) read_slice(band.first + z, dtype, planes, z);
    });
  }

 private:
  struct Slice {
    std::filesystem::path path;
    DType dtype;
    std::optional<DType> type_in_file;
    /// Of a pipe, which cannot be opened again.
    std::shared_ptr<const Source> source = {};
    /// Of a text grid, which opening parses, as long as memory lasts.
    std::shared_ptr<const Reader> reader = {};
  };

  void add(const std::filesystem::path& path, std::size_t count) {
    const Source source = load_source(path, options_.max_memory / count);
    const Reader reader = open_image(source, options_);
    if (slices_.empty()) first_ = reader.info;
    require_same_slices(first_, reader.info);
    if (!slices_.empty() && !is_misplaced_) warn_if_misplaced(reader.info);
    keep_shared_meaning(first_, reader.info, options_.warn);
    slice_bytes_ = std::max(slice_bytes_, reader.working_bytes);
    Slice& slice = slices_.emplace_back(Slice{path, reader.info.dtype, reader.info.reading.type});
    if (std::error_code ignored; path == "-" || !std::filesystem::is_regular_file(path, ignored)) {
      slice.source = std::make_shared<Source>(source);
      kept_bytes_ += source.resident_bytes();
    } else if (format_of_source(source).reader == &kGridReader &&
               kept_bytes_ + reader.working_bytes <= spare_memory(options_.max_memory)) {
      slice.reader = std::make_shared<Reader>(reader);
      kept_bytes_ += reader.working_bytes;
    }
  }

  /// As a volume, the stack leaves aside where each slice lies along z.
  void warn_if_misplaced(const ImageInfo& slice) {
    ImageInfo volume = first_;
    volume.shape.depth = 2;
    const std::optional<std::string> remark = misplacement(volume, slice);
    is_misplaced_ = remark.has_value();
    if (remark) options_.warn(*remark + ". --stack takes the slices as they are stored");
  }

  Reader reopen(const Slice& slice) const {
    if (slice.reader) return *slice.reader;
    // What its header gives cause for has been said. What its samples do has not.
    const auto is_open = std::make_shared<bool>();
    ReadOptions options = options_;
    options.warn = [is_open, warn = options_.warn](const std::string& remark) {
      if (*is_open) warn(remark);
    };
    Reader reader = slice.source ? open_image(*slice.source, options) : open_image(slice.path, options);
    *is_open = true;
    const ImageInfo& info = reader.info;
    if (info.shape != first_.shape || info.channels.size() != first_.channels.size() || info.dtype != slice.dtype)
      throw Error("{}: the file changed while it was read. Wait until it is complete", info.source);
    return reader;
  }

  /// Into slice `place` of the planes.
  void read_slice(i64 z, DType dtype, std::span<const Buffer> planes, i64 place) const {
    const Reader reader = reopen(slices_[z]);
    const i64 pixels = first_.shape.pixels();
    std::vector<Buffer> parts(planes.size());
    for (std::size_t c = 0; c < planes.size(); ++c) {
      if (planes[c].size() > 0) parts[c] = planes[c].slice(place * pixels * size_of(dtype), reader.info.plane_bytes());
    }
    reader.read_into({0, first_.shape.height}, parts);
    for (const Buffer& part : parts) {
      if (part.size() > 0) widen_in_place(part.data(), reader.info.dtype, dtype, pixels);
    }
  }

  ReadOptions options_;
  ImageInfo first_;
  bool is_misplaced_ = false;
  std::vector<Slice> slices_;
  u64 slice_bytes_ = 0;
  u64 kept_bytes_ = 0;
  i64 workers_ = 1;
};

Reader open_slices(std::span<const std::filesystem::path> paths, const std::string& name, const ReadOptions& options) {
  if (paths.size() == 1) {  // Its layers are rows.
    Reader reader = open_image(paths.front(), options);
    require_same_slices(reader.info, reader.info);
    return reader;
  }
  const auto stack = std::make_shared<Stack>(paths, options);
  const ImageInfo info = naming(name, [&] { return stack->info(); });
  return with_read_ahead({.info = info,
                          .working_bytes = stack->working_bytes(),
                          .read_into = std::bind_front(&Stack::read_into, stack, info.dtype),
                          .max_memory = options.max_memory},
                         stack->workers());
}

}  // namespace

Reader open_stack(std::vector<std::filesystem::path> paths, const ReadOptions& options) {
  if (paths.empty()) throw Error("--stack was given no files");
  std::ranges::sort(paths, natural_less, [](const auto& path) -> std::string_view { return path.native(); });
  const std::string name = fmt::format("{} (a stack of {})", paths.front().native(), paths.size());
  ReadOptions slice_options = options;
  Band taken{0, std::ssize(paths)};
  if (options.crop && options.crop->has_depth) {
    Box& box = *slice_options.crop;
    taken = {std::exchange(box.corner[2], 0), std::exchange(box.shape.depth, 1)};
    if (taken.count > std::ssize(paths) - taken.first) {
      throw UsageError("{}: --crop takes {} slices from {}", name, taken.count, taken.first);
    }
  }
  Reader reader = open_slices(std::span(paths).subspan(taken.first, taken.count), name, slice_options);
  reader.info.source = name;
  reader.info.table.reset();
  reader.info.reading.corner[2] = taken.first;
  return reader;
}

}  // namespace sumac::io
