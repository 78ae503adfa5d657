#include "sumac/io/series.hpp"

#include "sumac/io/array.hpp"
#include "sumac/io/source_builder.hpp"

namespace sumac::io {

Series::Series(const Source& source, const ReadOptions& options)
    : name_(source.name), options_(options), decoder_(std::make_shared<Decoder>(open_decoder(source, options))) {
  if (options.each == Each::Frame) {
    members_.count = options.frame ? 0 : decoder_->contents.frames;
    return;
  }
  const Reader volume = open_reader(name_, *decoder_, options);
  members_ = {volume.info.reading.corner[2], volume.info.shape.depth};
  if (members_.count > 1 && volume.access != Reader::Access::Direct && !decoder_->seeks_slices) unpack(volume);
}

void Series::unpack(const Reader& volume) {
  const ImageInfo& info = volume.info;
  const i64 slice_bytes = info.shape.layer_pixels() * static_cast<i64>(size_of(info.dtype));
  const u64 needed =
      volume.working_bytes + std::min(volume.grain, info.shape.depth) * slice_bytes * info.channels.size();
  if (needed > options_.max_memory) {
    throw Error("{}: its slices need {} of memory to decode, more than --max-memory allows", name_,
                bytes_text(static_cast<f64>(needed)));
  }
  SourceBuilder builder(options_.max_memory);
  for (Band band; band.end() < info.shape.depth;) {
    const i64 end = round_up(band.end() + 1 + volume.phase, volume.grain) - volume.phase;
    band = Band::between(band.end(), std::min(end, info.shape.depth));
    std::vector<Buffer> planes(info.channels.size());
    for (Buffer& plane : planes) plane = Buffer::allocate(band.count * slice_bytes);
    volume.read_into(band, planes);
    for (i64 z = 0; z < band.count; ++z) {
      for (const Buffer& plane : planes) builder.append(std::span(plane.data() + z * slice_bytes, slice_bytes));
    }
  }
  Layout layout = Layout::interleaved(info.shape, 1, info.dtype);
  layout.channel_step = slice_bytes;
  layout.steps[2] = slice_bytes * std::ssize(info.channels);
  Decoder unpacked;
  unpacked.info = info;
  unpacked.start = std::bind_front(decode_stored, std::move(builder).finish(), layout);
  decoder_ = std::make_shared<Decoder>(std::move(unpacked));
  corner_ = info.reading.corner;
  options_ = {.raw = true, .each = Each::Slice, .max_memory = options_.max_memory};
}

Reader Series::open(i64 number) const {
  ReadOptions options = options_;
  if (members_.count > 1 && options.each == Each::Frame) options.frame = number;
  if (members_.count > 1 && options.each == Each::Slice) {
    Box box = options.crop.value_or(Box{.shape = decoder_->info.shape});
    box.corner[2] = number - corner_[2];
    box.shape.depth = 1;
    box.has_depth = true;
    options.crop = box;
  }
  Reader reader = open_reader(name_, *decoder_, options);
  for (std::size_t axis = 0; axis < corner_.size(); ++axis) reader.info.reading.corner[axis] += corner_[axis];
  return reader;
}

}  // namespace sumac::io
