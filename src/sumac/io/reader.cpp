#include "sumac/io/reader.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <numeric>
#include <set>

#include "sumac/io/decoder.hpp"
#include "sumac/io/formats/nifti/pair.hpp"
#include "sumac/io/formats/nrrd/read_header.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/read_ahead.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

/// A name comes before a layer, and a layer before a number.
ChannelList channels_matching(std::string_view item, const std::vector<std::string>& names, const Meaning& meaning) {
  if (const std::optional<std::size_t> named = meaning.find_channel(names, item)) return {*named};
  const std::optional<i64> number = parse_integer(item);
  ChannelList layer;
  for (std::size_t c = 0; c < names.size(); ++c) {
    // A band that its file calls "0.45um" is in no layer 0.
    const bool is_band = !meaning.of(names[c]).older_name.empty();
    if (layer_of(names[c]) == std::string(item) + '.' && !(number && is_band)) layer.push_back(c);
  }
  if (!layer.empty()) return layer;
  if (number && *number >= 0 && *number < std::ssize(names)) return {static_cast<std::size_t>(*number)};
  throw UsageError("it has no channel {}. Give --channels numbers from 0 to {}, or the names {}", excerpt(item),
                   names.size() - 1, some_of(names));
}

ChannelList choose_channels(const Decoder& decoder, const std::string& option) {
  if (!option.empty()) {
    ChannelList chosen;
    for (const std::string_view item : split(option, ',')) {
      const auto group = decoder.channel_groups.find(trim(item));
      const ChannelList more = group != decoder.channel_groups.end()
                                   ? group->second
                                   : channels_listed(item, decoder.info.channels, decoder.info.meaning);
      chosen.insert(chosen.end(), more.begin(), more.end());
    }
    return chosen;
  }
  ChannelList all(decoder.info.channels.size());
  std::iota(all.begin(), all.end(), 0);
  return decoder.usual_channels.empty() ? all : decoder.usual_channels;
}

/// Gives the value to turn into NaN, or empty, and updates the file's own to say what became of it.
std::string choose_nodata(std::optional<Nodata>& own, DType type, const ReadOptions& options) {
  using enum Nodata::State;
  const auto can_occur = [&](const std::string& value) {
    u64 sample = 0;
    return parse_sample(value, type, &sample, 0);
  };
  if (const std::string& given = options.nodata; !given.empty() && given != "none") {
    if (!parse_number(given)) throw UsageError("--nodata takes a number or none, not {}", excerpt(given));
    if (!can_occur(given))
      options.warn(fmt::format("--nodata {} matches nothing, since the samples are {}", given, name_of(type)));
    own = {given.substr(given.starts_with('+') ? 1 : 0), Replaced};
    return given;
  }
  if (!own || own->state != Stored) return {};
  own->state = options.nodata == "none" || !can_occur(own->value) ? Ignored : Replaced;
  return own->state == Replaced && !std::isnan(own->number()) ? own->value : "";
}

/// Gives the scale to apply to each channel of the file, and takes those out of `chosen`.
std::vector<Scale> choose_scales(const Decoder& decoder, Meaning& chosen, const ReadOptions& options) {
  const ImageInfo& whole = decoder.info;
  std::vector<Scale> scales(whole.channels.size());
  if (!chosen.is_scaled() || options.raw) return scales;
  if (!options.scaled && !decoder.is_scaled_by_default) {
    if (options.note_scale)
      options.note_scale(
          "its scale and offset are not applied. Give --scaled to apply them, or --raw to use the stored numbers "
          "without this warning");
    return scales;
  }
  for (std::size_t c = 0; c < scales.size(); ++c) scales[c] = whole.meaning.of(whole.channels[c]).scale;
  for (auto& [name, channel] : chosen.channels) channel.scale = {};
  chosen.forget_figures();
  chosen.colours.clear();
  if (chosen.nodata && chosen.nodata->state == Nodata::State::Ignored) chosen.nodata.reset();
  return scales;
}

i64 choose_frame(i64 frames, const ReadOptions& options) {
  if (frames > 1 && !options.frame && !options.takes_first)
    throw Error("it has {} time points. Read one with --frame T, or all in turn with --each t", frames);
  const i64 frame = frames <= 1 && options.may_lack_frames ? 0 : options.frame.value_or(0);
  if (frame > 0 && frames == 0)
    throw UsageError("it has no time points for --frame. If its slices are those, say so with --axes tyx");
  if (frame > 0 && frame >= frames)
    throw UsageError("--frame {} is beyond its time points, 0 to {}", frame, frames - 1);
  return frame;
}

/// A file, and the part of it that the options choose.
class Selection {
 public:
  Selection(const std::string& name, const Decoder& decoder, const ReadOptions& options)
      : channels_(choose_channels(decoder, options.channels)),
        box_(checked_crop(options, decoder.info.shape)),
        types_in_file_(decoder.channel_types) {
    const ImageInfo& whole = decoder.info;
    types_in_file_.resize(whole.channels.size(), whole.dtype);
    std::vector<DType> types;
    for (const std::size_t channel : channels_) {
      info_.channels.push_back(whole.channels[channel]);
      types.push_back(types_in_file_[channel]);
    }
    const DType type_in_file = common_type(types);
    info_.meaning = whole.meaning.after(
        {.channels = info_.channels != whole.channels, .extent = box_.shape != whole.shape || decoder.frames() > 1},
        info_.channels);
    info_.meaning.contents = decoder.contents;
    nodata_ = choose_nodata(info_.meaning.nodata, type_in_file, options);
    if (!options.nodata.empty() && options.nodata != "none") info_.meaning.forget_figures();
    like_gdal_ = decoder.matches_like_gdal && options.nodata.empty();
    scales_ = choose_scales(decoder, info_.meaning, options);
    const bool is_scaled = std::ranges::any_of(scales_, [](const Scale& scale) { return scale != Scale{}; });
    changes_samples_ = is_scaled || !nodata_.empty();
    if (changes_samples_) std::ranges::transform(types, types.begin(), type_with_nan);
    info_.source = name;
    info_.shape = box_.shape;
    info_.dtype = common_type(types);
    info_.is_noted = whole.is_noted;
    info_.reading.corner = box_.corner;
    if (!is_scaled) info_.reading.type = info_.dtype != type_in_file ? type_in_file : whole.reading.type;
    info_.geometry = cropped(whole.geometry, box_.corner, box_.shape);
    info_.table = table_of_part(whole, info_, box_.corner);

    const std::set<std::size_t> distinct(channels_.begin(), channels_.end());
    decoding_ = decoder.start({whole.shape,
                               whole.channels.size(),
                               box_,
                               {distinct.begin(), distinct.end()},
                               options.max_memory,
                               options.warn,
                               choose_frame(decoder.contents.frames, options),
                               decoder.frames()});
  }

  const ImageInfo& info() const { return info_; }
  const Decoding& decoding() const { return decoding_; }

  bool maps() const {
    const auto is_as_stored = [&](std::size_t channel) { return types_in_file_[channel] == info_.dtype; };
    return decoding_.map && !changes_samples_ && std::ranges::all_of(channels_, is_as_stored);
  }

  std::vector<Buffer> map(Band band) const {
    const Box box = box_of(band);
    std::vector<Buffer> planes;
    planes.reserve(channels_.size());
    for (const std::size_t channel : channels_) {
      planes.push_back(naming(info_.source, [&] {
        Buffer plane = decoding_.map(box, channel);
        require_valid(plane.data(), info_.dtype, box.shape.pixels());
        return plane;
      }));
    }
    return planes;
  }

  void read_into(Band band, std::span<const Buffer> planes) {
    // A decoder that has failed is in no state to go on.
    if (failure_) std::rethrow_exception(failure_);
    try {
      naming(info_.source, [&] {
        decode(box_of(band), planes);
        if (band.end() == info_.shape.layers() && decoding_.finish) decoding_.finish();
      });
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  Box box_of(Band band) const {
    if (band.first < 0 || band.count < 1 || band.end() > info_.shape.layers())
      throw std::logic_error("the band leaves the image");
    Box box = box_;
    box.corner[info_.shape.layer_axis()] += band.first;
    (info_.shape.is_volume() ? box.shape.depth : box.shape.height) = band.count;
    return box;
  }

  static void require_valid(const std::byte* samples, DType type, i64 count) {
    if (type == DType::Bool && !holds_only_bools(samples, count))
      throw Error("its header says bool, but it holds values other than 0 and 1");
  }

  void decode(const Box& box, std::span<const Buffer> planes) const {
    const i64 pixels = box.shape.pixels();
    std::vector<std::byte*> targets(types_in_file_.size());
    for (std::size_t c = 0; c < planes.size(); ++c) {
      if (planes[c].size() > 0) targets[channels_[c]] = planes[c].data();
    }
    if (std::ranges::count(targets, nullptr) == std::ssize(targets)) return;
    decoding_.read(box, targets);
    for (std::size_t channel = 0; channel < targets.size(); ++channel) {
      if (targets[channel] == nullptr) continue;
      require_valid(targets[channel], types_in_file_[channel], pixels);
      widen_in_place(targets[channel], types_in_file_[channel], info_.dtype, pixels,
                     {nodata_, like_gdal_, scales_[channel]});
    }
    for (std::size_t c = 0; c < planes.size(); ++c) {
      const std::byte* decoded = targets[channels_[c]];
      const bool is_repeat = planes[c].size() > 0 && planes[c].data() != decoded;
      if (is_repeat) std::copy_n(decoded, pixels * size_of(info_.dtype), planes[c].data());
    }
  }

  ChannelList channels_;
  Box box_;
  std::vector<DType> types_in_file_;
  std::string nodata_;
  bool like_gdal_ = false;
  std::vector<Scale> scales_;
  bool changes_samples_ = false;
  ImageInfo info_;
  Decoding decoding_;
  std::exception_ptr failure_;
};

Decoder read_header(const Source& source, const ReadOptions& options) {
  const Format& format = format_of_source(source);
  if (!format.reader->takes_part && !options.part.empty() && options.part != "0") {
    throw UsageError("--part is for files of several images, and this is {}. Leave it out", format.title);
  }
  if (!format.reader->takes_axes && !options.axes.empty()) {
    throw UsageError("--axes is for arrays and TIFF, and this is {}. Leave it out", format.title);
  }
  const bool streams = source.pipe && options.each == Each::Nothing && format.reader->streams != nullptr &&
                       format.reader->streams(source.text());
  const Source opened = streams ? source : whole_source(source);
  Decoder decoder = format.reader->open(opened, options);
  opened.release(opened.text());
  return decoder;
}

ReadOptions with_named_warnings(ReadOptions options, const std::string& name) {
  for (Warn* each : {&options.warn, &options.note_scale}) {
    if (*each) *each = [start = name + ": ", warn = *each](const std::string& remark) { warn(start + remark); };
  }
  return options;
}

}  // namespace

Box checked_crop(const ReadOptions& options, const Shape& whole) {
  Box box = options.crop.value_or(Box{.shape = whole});
  if (!box.has_depth || (options.may_broadcast && !whole.is_volume())) {
    box.corner[2] = 0;
    box.shape.depth = whole.depth;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (box.corner[axis] >= 0 && box.shape[axis] > 0 && box.shape[axis] <= whole[axis] - box.corner[axis]) continue;
    throw UsageError(
        "--crop leaves the image, which is {}: along {} it takes {} pixels, starting at {}. Give a box that fits "
        "inside",
        to_string(whole), "xyz"[axis], box.shape[axis], box.corner[axis]);
  }
  return box;
}

Image Reader::read() const {
  constexpr u64 kUncounted = 64 << 20;  // The limit holds only to within this.
  const u64 needed = info.plane_bytes() * info.channels.size() + std::max(working_bytes, kUncounted) - kUncounted;
  if (needed > max_memory) {
    throw OutOfMemoryError(
        "{}: its {} pixels need {} of memory, more than --max-memory allows. Raise that if the size is right",
        info.source, to_string(info.shape), bytes_text(static_cast<f64>(needed)));
  }
  const Band all{0, info.shape.layers()};
  if (map) return {info, map(all)};
  Image image = naming(info.source, [&] { return Image::allocate(info); });
  read_into(all, image.planes);
  return image;
}

ChannelList channels_listed(std::string_view list, const std::vector<std::string>& names, const Meaning& meaning) {
  ChannelList chosen;
  for (const std::string_view item : split(list, ',')) {
    for (const std::size_t channel : channels_matching(trim(item), names, meaning)) chosen.push_back(channel);
  }
  return chosen;
}

Decoder open_decoder(const Source& source, const ReadOptions& options) {
  return naming(source.name, [&] { return read_header(source, with_named_warnings(options, source.name)); });
}

Reader open_image(const Source& source, const ReadOptions& options) {
  return open_reader(source.name, open_decoder(source, options), options);
}

std::vector<std::string> data_files_of(const std::filesystem::path& path) {
  const std::optional<std::filesystem::path> other = other_of_nifti_pair(path);
  return other ? std::vector{other->native()} : nrrd_data_files(path);
}

Reader open_reader(const std::string& name, const Decoder& decoder, const ReadOptions& options) {
  const auto selection =
      naming(name, [&] { return std::make_shared<Selection>(name, decoder, with_named_warnings(options, name)); });
  const ImageInfo& info = selection->info();
  const Decoding& decoding = selection->decoding();
  Reader reader{.info = info,
                .access = decoding.access,
                .checks_at_end = decoding.checks_at_end || decoding.finish,
                .grain = decoding.grain,
                .phase = info.reading.corner[info.shape.layer_axis()] % decoding.grain,
                .working_bytes = decoding.working_bytes,
                .read_into = std::bind_front(&Selection::read_into, selection),
                .max_memory = options.max_memory};
  if (selection->maps()) reader.map = std::bind_front(&Selection::map, selection);
  return with_read_ahead(std::move(reader), decoding.layers_at_once);
}

}  // namespace sumac::io
