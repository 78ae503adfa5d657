#include "sumac/io/reader.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sumac/core/natural_order.hpp"
#include "sumac/io/codec.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

/// A name comes before a layer, and a layer before a number.
ChannelList channels_matching(std::string_view item, const std::vector<std::string>& names) {
  if (const auto named = std::ranges::find(names, item); named != names.end()) {
    return {static_cast<std::size_t>(named - names.begin())};
  }
  ChannelList layer;
  for (std::size_t c = 0; c < names.size(); ++c) {
    if (layer_of(names[c]) == std::string(item) + '.') layer.push_back(c);
  }
  if (!layer.empty()) return layer;
  const std::optional<i64> number = parse_integer(item);
  if (number && *number >= 0 && *number < std::ssize(names)) return {static_cast<std::size_t>(*number)};
  throw UsageError("it has no channel {}. Give --channels numbers from 0 to {}, or the names {}", excerpt(item),
                   names.size() - 1, some_of(names));
}

ChannelList choose_channels(const Decoder& decoder, const std::string& option) {
  if (!option.empty()) return channels_listed(option, decoder.info.channels);
  ChannelList all(decoder.info.channels.size());
  std::iota(all.begin(), all.end(), 0);
  return decoder.usual_channels.empty() ? all : decoder.usual_channels;
}

/// The value to turn into NaN, or empty.
std::string choose_nodata(const Decoder& decoder, DType type, const ReadOptions& options) {
  const std::string& nodata = options.nodata.empty() ? decoder.nodata : options.nodata;
  if (nodata.empty() || nodata == "none") return {};
  const std::optional<f64> number = parse_number(nodata);
  u64 sample = 0;
  const bool can_occur = parse_sample(nodata, type, &sample, 0);
  if (options.nodata.empty()) return can_occur && !std::isnan(*number) ? nodata : "";
  if (!number) throw UsageError("--nodata takes a number or none, not {}", excerpt(nodata));
  if (!can_occur)
    options.warn(fmt::format("--nodata {} matches nothing, since the samples are {}", nodata, name_of(type)));
  return nodata;
}

Box checked_crop(const ReadOptions& options, const Shape& whole) {
  Box box = options.crop.value_or(Box{.shape = whole});
  if (!box.has_depth || (options.may_broadcast && !whole.is_volume())) {
    box.corner[2] = 0;
    box.shape.depth = whole.depth;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (box.corner[axis] >= 0 && box.shape[axis] > 0 && box.shape[axis] <= whole[axis] - box.corner[axis]) continue;
    throw UsageError("--crop leaves the image, which is {}: along {} it takes {} from {}", to_string(whole),
                     "xyz"[axis], box.shape[axis], box.corner[axis]);
  }
  return box;
}

/// A file, and the part of it that the options choose.
class Selection {
 public:
  Selection(const Source& source, Decoder decoder, const ReadOptions& options)
      : bytes_(source.bytes),
        decoder_(std::move(decoder)),
        channels_(choose_channels(decoder_, options.channels)),
        box_(checked_crop(options, decoder_.info.shape)) {
    const ImageInfo& whole = decoder_.info;
    decoder_.channel_types.resize(whole.channels.size(), whole.dtype);
    std::vector<DType> types;
    for (const std::size_t channel : channels_) {
      info_.channels.push_back(whole.channels[channel]);
      types.push_back(decoder_.channel_types[channel]);
    }
    const DType type_in_file = common_type(types);
    nodata_ = choose_nodata(decoder_, type_in_file, options);
    if (!nodata_.empty()) std::ranges::transform(types, types.begin(), type_with_nan);
    info_.source = source.name;
    info_.shape = box_.shape;
    info_.dtype = common_type(types);
    info_.is_noted = whole.is_noted;
    info_.reading.corner = box_.corner;
    if (info_.dtype != type_in_file) info_.reading.type = type_in_file;
    info_.geometry = cropped(whole.geometry, box_.corner, box_.shape);
    info_.table = table_of_part(whole, info_, box_.corner);
    require_memory(decoder_.layout ? box_.shape : whole.shape, channels_.size(), info_.dtype, options.max_memory);
    if (decoder_.layout) require_bytes(bytes_.size(), end_of(*decoder_.layout, whole.shape, whole.channels.size()));
  }

  const ImageInfo& info() const { return info_; }

  Image read() const {
    ChannelList distinct = channels_;
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    std::vector<Buffer> planes = decoder_.layout ? crop(bytes_, *decoder_.layout, distinct) : decoder_.decode(distinct);
    for (std::size_t i = 0; i < planes.size(); ++i) finish(planes[i], decoder_.channel_types[distinct[i]]);
    Image image{info_, {}};
    for (const std::size_t channel : channels_) {
      image.planes.push_back(planes[std::ranges::lower_bound(distinct, channel) - distinct.begin()]);
    }
    return image;
  }

 private:
  std::vector<Buffer> crop(const Buffer& bytes, Layout layout, const ChannelList& channels) const {
    layout.move_to(box_.corner);
    return gather(bytes, layout, box_.shape, channels);
  }

  void finish(Buffer& plane, DType type) const {
    const i64 pixels = box_.shape.pixels();
    if (!decoder_.layout) plane = crop(plane, Layout::interleaved(decoder_.info.shape, 1, type), {0}).front();
    if (type == DType::Bool && !holds_only_bools(plane.data(), pixels)) {
      throw Error("its header says bool, but it holds values other than 0 and 1");
    }
    if (!nodata_.empty()) {
      plane = mark_missing(plane, type, pixels, nodata_);
      type = type_with_nan(type);
    }
    plane = widen(plane, type, info_.dtype, pixels);
  }

  Buffer bytes_;
  Decoder decoder_;
  ChannelList channels_;
  Box box_;
  std::string nodata_;
  ImageInfo info_;
};

Decoder open_decoder(const Source& source, const ReadOptions& options) {
  const Format& format = format_of_source(source);
  if (!format.images->takes_part && !options.part.empty() && options.part != "0") {
    throw UsageError("--part is for OpenEXR and TIFF, and this is {}", format.title);
  }
  if (!format.images->takes_axes && !options.axes.empty()) {
    throw UsageError("--axes is for NPY, NRRD and TIFF, and this is {}", format.title);
  }
  return format.images->open(source, options);
}

void require_same_slices(const ImageInfo& first, const ImageInfo& slice) {
  if (slice.shape.is_volume())
    throw Error("{}: --stack takes 2D images, and this is {}", slice.source, to_string(slice.shape));
  if (slice.shape == first.shape && slice.channels.size() == first.channels.size())
    return require_same_window(first, slice);
  throw Error("--stack needs slices of one size, but {} is {} with channels {} and {} is {} with {}", first.source,
              to_string(first.shape), some_of(first.channels), slice.source, to_string(slice.shape),
              some_of(slice.channels));
}

Image read_stack(const ImageInfo& info, const std::vector<Reader>& slices) {
  Image volume = Image::allocate(info);
  const std::size_t slice_bytes = info.plane_bytes() / slices.size();
  for_each_band(std::ssize(slices), 1, [&](Band z) {
    const Image slice = slices[z.first].read();
    for (std::size_t c = 0; c < slice.planes.size(); ++c) {
      const Buffer samples = widen(slice.planes[c], slice.info.dtype, info.dtype, slice.info.shape.pixels());
      std::copy_n(samples.data(), slice_bytes, volume.planes[c].data() + z.first * slice_bytes);
    }
  });
  return volume;
}

}  // namespace

ChannelList channels_listed(std::string_view list, const std::vector<std::string>& names) {
  ChannelList chosen;
  for (const std::string_view item : split(list, ',')) {
    for (const std::size_t channel : channels_matching(trim(item), names)) chosen.push_back(channel);
  }
  return chosen;
}

Reader open_image(const Source& source, const ReadOptions& options) {
  ReadOptions named = options;
  named.warn = [&](const std::string& remark) { options.warn(source.name + ": " + remark); };
  const auto selection =
      naming(source.name, [&] { return std::make_shared<Selection>(source, open_decoder(source, named), named); });
  return {selection->info(),
          [selection] { return naming(selection->info().source, [&] { return selection->read(); }); }};
}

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
  std::vector<Reader> slices;
  std::vector<DType> types;
  for (i64 z = taken.first; z < taken.end(); ++z) {
    slices.push_back(open_image(paths[z], slice_options));
    types.push_back(slices.back().info.dtype);
    require_same_slices(slices.front().info, slices.back().info);
  }
  ImageInfo info = slices.front().info;
  info.source = name;
  info.shape.depth = taken.count;
  info.table.reset();
  info.reading.corner[2] = taken.first;
  naming(name, [&] {
    info.dtype = common_type(types);
    require_memory(info.shape, info.channels.size(), info.dtype, options.max_memory);
  });
  const auto highest = [](const Reader& slice) { return highest_of(slice.info.type_in_file()); };
  info.reading.type = std::ranges::max_element(slices, {}, highest)->info.reading.type;
  return {info, [info, slices = std::make_shared<std::vector<Reader>>(std::move(slices))] {
            return read_stack(info, *slices);
          }};
}

}  // namespace sumac::io
