// OpenEXR: one part's data window at full resolution.
#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfPartType.h>
#include <ImfStdIO.h>
#include <ImfStringAttribute.h>
#include <ImfThreading.h>
#include <ImfVersion.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <mutex>
#include <set>

#include "sumac/core/natural_order.hpp"
#include "sumac/io/codec.hpp"
#include "sumac/io/formats/exr_zip.hpp"
#include "sumac/io/formats/residual.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

constexpr const char* kNotesAttribute = "sumac";
constexpr std::string_view kResidualLayer = "residual.";
constexpr i64 kLongestSide = 1 << 29;
constexpr i64 kRowsInZipChunk = 16;

std::string residual_name(const std::string& channel) { return std::string(kResidualLayer) + channel; }

/// OpenEXR has a pool of its own, which follows --threads. Its caller only waits, so small images do without it.
int threads_for(const ImageInfo& info) {
  if (thread_count() == 1 || info.shape.pixels() <= items_in_band(pixel_bytes(info))) return 0;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (Imf::globalThreadCount() != thread_count()) Imf::setGlobalThreadCount(thread_count());
  return thread_count();
}

Imf::PixelType pixel_type(DType type) {
  if (type == DType::F16) return Imf::HALF;
  return type == DType::U32 ? Imf::UINT : Imf::FLOAT;
}

DType sample_type(Imf::PixelType type) {
  if (type == Imf::HALF) return DType::F16;
  return type == Imf::UINT ? DType::U32 : DType::F32;
}

PixelWindow window_of(const Imath::Box2i& box) { return {box.min.x, box.min.y, box.max.x, box.max.y}; }
Shape shape_of(const PixelWindow& window) { return {window.max_x - window.min_x + 1, window.max_y - window.min_y + 1}; }
Imath::Box2i box_of(const PixelWindow& window) {
  return {{static_cast<int>(window.min_x), static_cast<int>(window.min_y)},
          {static_cast<int>(window.max_x), static_cast<int>(window.max_y)}};
}

class MemoryStream : public Imf::IStream {
 public:
  explicit MemoryStream(std::string_view file) : Imf::IStream("input"), file_(file) {}

  bool read(char* bytes, int size) override {
    if (size < 0 || position_ > file_.size() || static_cast<u64>(size) > file_.size() - position_)
      throw Iex::InputExc("It ends early.");
    position_ += file_.copy(bytes, size, position_);
    return position_ < file_.size();
  }
  uint64_t tellg() override { return position_; }
  void seekg(uint64_t position) override { position_ = position; }

 private:
  std::string_view file_;
  u64 position_ = 0;
};

template <class Work>
auto reading(const Work& work) {
  try {
    return work();
  } catch (const Iex::BaseExc& error) {
    throw Error("the OpenEXR data is cut short or damaged ({}). Copy or export it again", trim(error.what(), " ."));
  }
}

/// A cut in a later part or a smaller level would otherwise go unnoticed. `tables_end` is where the offset tables end.
void require_last_chunk(std::string_view file, u64 tables_end, const Imf::MultiPartInputFile& parts) {
  const Imf::Header& last = parts.header(parts.parts() - 1);
  const u64 chunk = little_endian_at(file, tables_end - 8, 4) | u64{little_endian_at(file, tables_end - 4, 4)} << 32U;
  const u64 size_field = (parts.parts() > 1 ? 4 : 0) + (last.hasTileDescription() ? 16 : 4);
  const bool deep = last.hasType() && Imf::isDeepData(last.type());
  const u64 length = size_field + 4 + (deep ? 0 : little_endian_at(file, chunk + size_field, 4));
  if (chunk > file.size() || length > file.size() - chunk) throw Iex::InputExc("Its last chunk is not all there.");
}

int choose_part(const Imf::MultiPartInputFile& file, const ReadOptions& options) {
  std::vector<std::string> labels;
  std::optional<i64> chosen = options.part.empty() ? 0 : parse_integer(options.part);
  for (int part = 0; part < file.parts(); ++part) {
    const Imf::Header& header = file.header(part);
    labels.push_back(header.hasName() ? fmt::format("part {} ({})", part, header.name())
                                      : fmt::format("part {}", part));
    if (!options.part.empty() && header.hasName() && header.name() == options.part) chosen = part;
  }
  if (!chosen || *chosen < 0 || *chosen >= file.parts()) {
    throw UsageError("it has no part {}, only {}", excerpt(options.part), some_of(labels));
  }
  if (options.part.empty() && labels.size() > 1) {
    options.warn(fmt::format("reading {} only; --part chooses {}", some_of(std::span(labels).first(1)),
                             some_of(std::span(labels).subspan(1))));
  }
  return static_cast<int>(*chosen);
}

/// The file sorts channels by name. Readers expect R,G,B,A and X,Y,Z, and the channels without a layer first.
bool comes_before(std::string_view left, std::string_view right) {
  const auto layer = [](std::string_view name) { return name.substr(0, name.rfind('.') + 1); };
  const auto rank = [](std::string_view name) {
    name.remove_prefix(name.rfind('.') + 1);
    return name.size() == 1 ? std::string_view("RGBAXYZ").find(name.front()) : std::string_view::npos;
  };
  if (layer(left) != layer(right)) return natural_less(layer(left), layer(right));
  return rank(left) != rank(right) ? rank(left) < rank(right) : natural_less(left, right);
}

std::vector<std::string> channel_names(const Imf::Header& header) {
  if (header.hasType() && Imf::isDeepData(header.type()))
    throw Error("it is a deep OpenEXR image, which has no single reading. Flatten it");
  std::vector<std::string> names;
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
    if (channel.channel().xSampling != 1 || channel.channel().ySampling != 1) {
      throw Error("its channel {} is subsampled, so it has no single reading. Convert it to RGB",
                  excerpt(channel.name()));
    }
    names.emplace_back(channel.name());
  }
  std::ranges::sort(names, comes_before);
  return names;
}

/// Restores what sumac noted, if the file still has the channels it was written with. Returns the type of a table
/// that has a residual layer.
std::optional<DType> apply_notes(const Imf::Header& header, ImageInfo& info, const Warn& warn) {
  const auto* attribute = header.findTypedAttribute<Imf::StringAttribute>(kNotesAttribute);
  const Notes notes = Notes::parse(attribute != nullptr ? attribute->value() : "");
  std::optional<DType> table_type = parse_dtype(notes.get("dtype").value_or(""));
  if (table_type && !has_residual(*table_type)) table_type.reset();
  ImageInfo noted = info;
  noted.channels = notes.channels();
  std::multiset<std::string> expected(noted.channels.begin(), noted.channels.end());
  for (const std::string& name : noted.channels) {
    if (table_type) expected.insert(residual_name(name));
  }
  const auto is_single = [&](const std::string& name) { return header.channels()[name].type == Imf::FLOAT; };
  const bool unchanged = expected == std::multiset(info.channels.begin(), info.channels.end()) &&
                         (!table_type || std::ranges::all_of(info.channels, is_single));
  if (unchanged && notes.apply_to(noted)) {
    info = noted;
    return table_type;
  }
  if (table_type)
    warn("it was a table, but its size, channels or type have changed since. It is read as a plain image");
  return std::nullopt;
}

/// Of scanline files that are raw or ZIP.
i64 rows_in_chunk(const Imf::Header& header) {
  return header.compression() == Imf::ZIP_COMPRESSION ? kRowsInZipChunk : 1;
}

/// Each slice's base must be its plane's first sample.
std::vector<ChunkChannel> chunk_channels(const Imf::Header& header, const Imf::FrameBuffer& slices) {
  const i64 width = shape_of(window_of(header.dataWindow())).width;
  std::vector<ChunkChannel> channels;
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
    const Imf::Slice* slice = slices.findSlice(channel.name());
    channels.push_back({slice != nullptr ? reinterpret_cast<std::byte*>(slice->base) : nullptr,
                        width * size_of(sample_type(channel.channel().type))});
  }
  return channels;
}

void read_zip_chunks(Imf::InputPart& input, const Imf::FrameBuffer& slices, i64 height) {
  const std::vector<ChunkChannel> channels = chunk_channels(input.header(), slices);
  const i64 top = input.header().dataWindow().min.y;
  std::mutex mutex;
  for_each_band(height, rows_in_chunk(input.header()), [&](Band rows) {
    thread_local std::string chunk;
    {
      const std::scoped_lock lock(mutex);
      const char* bytes = nullptr;
      int size = 0;
      input.rawPixelData(static_cast<int>(top + rows.first), bytes, size);
      chunk.assign(bytes, size);
    }
    unpack_chunk(chunk, channels, rows);
  });
}

std::vector<Buffer> read_planes(const Source& source, int part, const Decoder& header, const ChannelList& channels,
                                bool with_residuals, bool is_zip) {
  MemoryStream stream(source.text());
  Imf::MultiPartInputFile file(stream, is_zip ? 0 : threads_for(header.info), false);
  Imf::InputPart input(file, part);
  const Imath::Box2i window = input.header().dataWindow();
  const i64 pixels = header.info.shape.pixels();
  Imf::FrameBuffer slices;
  const auto plane_for = [&](const std::string& name, DType type) {
    Buffer plane = Buffer::allocate(pixels * size_of(type));
    slices.insert(name, is_zip ? Imf::Slice(pixel_type(type), plane.as<char>())
                               : Imf::Slice::Make(pixel_type(type), plane.data(), window));
    return plane;
  };
  std::vector<Buffer> planes;
  std::vector<Buffer> residuals;
  for (const std::size_t channel : channels) {
    const std::string& name = header.info.channels[channel];
    planes.push_back(plane_for(name, with_residuals ? DType::F32 : header.channel_types[channel]));
    if (with_residuals) residuals.push_back(plane_for(residual_name(name), DType::F32));
  }
  if (is_zip) {
    read_zip_chunks(input, slices, header.info.shape.height);
  } else {
    input.setFrameBuffer(slices);
    input.readPixels(window.min.y, window.max.y);
  }
  for (std::size_t c = 0; c < residuals.size(); ++c) {
    planes[c] = add_residual({planes[c], std::exchange(residuals[c], {})}, header.channel_types[channels[c]], pixels);
  }
  return planes;
}

Decoder read_header(const Source& source, const ReadOptions& options) {
  MemoryStream stream(source.text());
  const Imf::MultiPartInputFile file(stream, 0, false);
  require_last_chunk(source.text(), stream.tellg(), file);
  const int part = choose_part(file, options);
  const Imf::Header& header = file.header(part);
  std::vector<std::string> names = channel_names(header);
  Decoder decoder;
  ImageInfo& info = decoder.info;
  info = checked_info(shape_of(window_of(header.dataWindow())), std::ssize(names), DType::F16);
  info.channels = std::move(names);
  const std::optional<DType> table_type = apply_notes(header, info, options.warn);
  info.geometry.data_window = window_of(header.dataWindow());
  info.geometry.display_window = window_of(header.displayWindow());
  for (const std::string& name : info.channels) {
    decoder.channel_types.push_back(table_type.value_or(sample_type(header.channels()[name].type)));
  }
  const bool is_zip = !header.hasTileDescription() &&
                      (header.compression() == Imf::ZIP_COMPRESSION || header.compression() == Imf::ZIPS_COMPRESSION);
  decoder.decode = [source, part, decoder, table_type, is_zip](const ChannelList& channels) {
    return reading([&] { return read_planes(source, part, decoder, channels, table_type.has_value(), is_zip); });
  };
  return decoder;
}

/// The image in one of OpenEXR's own types.
Image in_file_type(const Image& image) {
  if (image.info.dtype == DType::Bool) return widen(image, DType::F16);
  if (!has_residual(image.info.dtype)) return image;
  Image layers = image;
  layers.info.dtype = DType::F32;
  for (std::size_t c = 0; c < image.planes.size(); ++c) {
    const SplitPlane parts = split_residual(image.planes[c], image.info.dtype, image.info.shape.pixels());
    layers.planes[c] = parts.rounded;
    layers.planes.push_back(parts.residual);
    layers.info.channels.push_back(residual_name(image.info.channels[c]));
  }
  return layers;
}

Imf::Header header_of(ImageInfo info, Compression compression) {
  Geometry& geometry = info.geometry;
  if (!geometry.data_window || shape_of(*geometry.data_window) != info.shape) {
    geometry.data_window = geometry.display_window = {0, 0, info.shape.width - 1, info.shape.height - 1};
  }
  Imf::Header header(box_of(geometry.display_window.value_or(*geometry.data_window)), box_of(*geometry.data_window));
  header.compression() = compression == Compression::None ? Imf::NO_COMPRESSION : Imf::ZIP_COMPRESSION;
  geometry.data_window = geometry.display_window = std::nullopt;
  Notes notes = Notes::describing(info);
  if (has_residual(info.dtype)) notes.set("dtype", name_of(info.dtype));
  header.insert(kNotesAttribute, Imf::StringAttribute(notes.text("=")));
  return header;
}

/// The magic number, the version with its flags, and the attributes.
std::string header_bytes(const Imf::Header& header, const std::vector<std::string>& names) {
  constexpr std::size_t kLongestShortName = 31;
  const bool long_names =
      std::ranges::any_of(names, [](const std::string& name) { return name.size() > kLongestShortName; });
  Imf::StdOSStream attributes;
  header.writeTo(attributes);
  return little_endian(Imf::MAGIC) + little_endian(Imf::EXR_VERSION | (long_names ? Imf::LONG_NAMES_FLAG : 0)) +
         attributes.str();
}

void write_exr(Output& output, const Image& image, Compression compression) {
  const Image stored = naming(output.name(), [&] { return in_file_type(image); });
  const Shape& shape = stored.info.shape;
  Imf::Header header = header_of(image.info, compression);
  Imf::FrameBuffer slices;
  const Imf::PixelType type = pixel_type(stored.info.dtype);
  for (std::size_t c = 0; c < stored.planes.size(); ++c) {
    header.channels().insert(stored.info.channels[c], Imf::Channel(type));
    slices.insert(stored.info.channels[c], Imf::Slice(type, stored.planes[c].as<char>()));
  }
  const std::vector<ChunkChannel> channels = chunk_channels(header, slices);

  // The table of chunk offsets comes first, so it is written again at the end.
  const int descriptor = output.seekable_descriptor();
  const std::string start = header_bytes(header, stored.info.channels);
  const i64 chunk_rows = rows_in_chunk(header);
  std::vector<u64> offsets((shape.height + chunk_rows - 1) / chunk_rows);
  output.write(start + std::string(offsets.size() * sizeof(u64), '\0'));
  u64 position = start.size() + offsets.size() * sizeof(u64);
  i64 written = 0;
  const auto emit = [&](std::string_view chunk) {
    const std::string label =
        little_endian(header.dataWindow().min.y + written * chunk_rows) + little_endian(chunk.size());
    output.write(label);
    output.write(chunk);
    offsets[written++] = std::exchange(position, position + label.size() + chunk.size());
  };
  encode_in_order(
      shape.height, chunk_rows, [&](Band rows, std::string& chunk) { pack_chunk(channels, rows, compression, chunk); },
      emit);
  lseek(descriptor, std::ssize(start), SEEK_SET);
  output.write(offsets.data(), offsets.size() * sizeof(u64));
}

std::string objection(const ImageInfo& info) {
  constexpr std::size_t kLongestName = Imf::Name::MAX_LENGTH - kResidualLayer.size();
  constexpr std::size_t kLargestPixel = 2 * sizeof(f32);
  if (info.shape.width * info.channels.size() * kLargestPixel * kRowsInZipChunk > INT_MAX) {
    return fmt::format("rows as long as {} pixels. Write tif, nrrd or npy", info.shape.width);
  }
  std::set<std::string> names;
  for (const std::string& name : info.channels) {
    const bool distinct = names.insert(name).second && (!info.table || names.insert(residual_name(name)).second);
    if (distinct && !name.empty() && name.size() <= kLongestName && name.find('\0') == std::string::npos) continue;
    return fmt::format("the channel name {}: each must be distinct, and 1 to {} bytes long. Give --names",
                       excerpt(name), kLongestName);
  }
  return {};
}

}  // namespace

const ImageCodec kExr = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with("\x76\x2f\x31\x01"); },
    .open = [](const Source& source,
               const ReadOptions& options) { return reading([&] { return read_header(source, options); }); },
    .takes_part = true,
    .write = write_exr,
    .types = {DType::F16, DType::U32, DType::F32},
    .longest_side = kLongestSide,
    .splits_tables = true,
    .objection = objection,
};

}  // namespace sumac::io
