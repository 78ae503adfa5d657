// NumPy's NPY: arrays in and out, and lists out as structured arrays.
#include <algorithm>
#include <cstring>

#include "sumac/io/axes.hpp"
#include "sumac/io/codec.hpp"
#include "sumac/io/sample_loops.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/widen.hpp"

namespace sumac::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
/// The longest last axis of three that is taken as channels.
constexpr i64 kMostImpliedChannels = 16;

/// "u1", "f4": NumPy's name for a type, without the byte order.
std::string type_code(DType type) {
  const char kind = type == DType::Bool ? 'b' : name_of(type).front();
  return kind + std::to_string(size_of(type));
}

/// What follows `key` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const std::size_t found = header.find(fmt::format("{0}{1}{0}", quote, key));
    if (found != std::string_view::npos) return trim(header.substr(found + key.size() + 2), " \t\n:");
  }
  throw Error("the header is damaged: it has no {}", key);
}

DType parse_type(std::string_view description) {
  for (const DType type : kAllDTypes) {
    if (trim(description, "<>|=") == type_code(type)) return type;
  }
  throw Error("its type is {}, and only bool, integers and floats of up to 64 bits are read. Convert it with astype()",
              excerpt(description));
}

std::vector<i64> parse_shape(std::string_view value) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == std::string_view::npos)
    throw Error("the header is damaged: its shape is no tuple");
  std::vector<i64> lengths;
  // Python 2 put an L after long integers.
  for (const std::string_view word : words(value.substr(1, end - 1), ", L"))
    lengths.push_back(integer_in(word, "shape"));
  return lengths;
}

std::string implied_axes(const std::vector<i64>& lengths, const Warn& warn) {
  constexpr i64 kUsualChannels = 4;
  if (lengths.size() > 4) {
    throw Error("it has {} axes, {}, and at most depth, height, width and channels are read", lengths.size(),
                lengths_text(lengths));
  }
  if (lengths.size() != 3) return std::array{"", "x", "yx", "", "zyxc"}.at(lengths.size());
  if (lengths[2] <= kMostImpliedChannels) {
    if (lengths[2] > kUsualChannels) {
      warn(
          fmt::format("reading {} as {} channels; --axes zyx reads it as a volume", lengths_text(lengths), lengths[2]));
    }
    return "yxc";
  }
  if (lengths[0] <= kUsualChannels) {
    warn(fmt::format("reading {} as {} slices; --axes cyx reads them as channels", lengths_text(lengths), lengths[0]));
  }
  return "zyx";
}

Decoder open_npy(const Source& source, const ReadOptions& options) {
  const std::string_view file = source.text();
  constexpr std::size_t kLengthOffset = 8;
  require_bytes(file.size(), kLengthOffset + 4);
  const int version = static_cast<u8>(file[kMagic.size()]);
  if (version < 1 || version > 3) throw Error("it is NPY version {}, and versions 1 to 3 are read", version);
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  const u32 header_size = little_endian_at(file, kLengthOffset, length_bytes);
  const std::size_t data_offset = kLengthOffset + length_bytes + header_size;
  require_bytes(file.size(), static_cast<f64>(data_offset));
  const std::string_view header = file.substr(kLengthOffset + length_bytes, header_size);

  std::string_view description = value_of(header, "descr");
  if (description.starts_with('[')) throw Error("it is a structured array, which is a list and not an image");
  description = take_word(description, "'\"");
  std::vector<i64> lengths = parse_shape(value_of(header, "shape"));
  if (!options.axes.empty()) require_axes(options.axes, lengths);
  std::string letters = options.axes.empty() ? implied_axes(lengths, options.warn) : options.axes;
  const std::string_view fortran_order = value_of(header, "fortran_order");
  if (fortran_order.starts_with("True")) {
    std::ranges::reverse(lengths);
    std::ranges::reverse(letters);
  } else if (!fortran_order.starts_with("False")) {
    throw Error("the header is damaged: its fortran_order is neither True nor False");
  }

  Decoder decoder = array_decoder(lengths, letters, parse_type(description));
  decoder.layout->offset = static_cast<i64>(data_offset);
  decoder.layout->big_endian = description.starts_with('>');
  warn_of_surplus(source, decoder, options.warn);
  return decoder;
}

std::string quoted_type(DType type) { return fmt::format("'{}{}'", size_of(type) == 1 ? '|' : '<', type_code(type)); }

void write_header(Output& output, std::string_view description, std::span<const i64> lengths) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kLongestInVersion1 = 65000;
  std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", description, lengths_text(lengths));
  const bool is_ascii = std::ranges::all_of(header, [](unsigned char letter) { return letter < 128; });
  const char version = is_ascii && header.size() <= kLongestInVersion1 ? '\1' : '\3';
  const std::string start = std::string(kMagic) + version + '\0';
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  header.append(kAlignment - 1 - (start.size() + length_bytes + header.size()) % kAlignment, ' ') += '\n';
  output.write(start + little_endian(header.size()).substr(0, length_bytes) + header);
}

/// The fewest axes that implied_axes() reads back as this shape.
std::vector<i64> lengths_of(const ImageInfo& info) {
  const auto [width, height, depth] = info.shape;
  const i64 channels = std::ssize(info.channels);
  if (channels == 1 && depth == 1) return {height, width};
  if (channels == 1 && width > kMostImpliedChannels) return {depth, height, width};
  if (depth == 1 && channels <= kMostImpliedChannels) return {height, width, channels};
  return {depth, height, width, channels};
}

void write_npy(Output& output, const Image& image, Compression /*compression*/) {
  write_header(output, quoted_type(image.info.dtype), lengths_of(image.info));
  write_interleaved(output, image);
}

/// One list of a structured array, with the name of its input.
struct Part {
  List list;
  std::u32string file;

  void store(ScratchFile& scratch) const {
    const std::array<i64, 2> lengths = {list.rows, std::ssize(file)};
    scratch.write(lengths.data(), sizeof lengths);
    scratch.write(file.data(), file.size() * sizeof(char32_t));
    for (const Column& column : list.columns) {
      scratch.write(&column.dtype, sizeof column.dtype);
      scratch.write(column.values.data(), list.rows * size_of(column.dtype));
    }
  }

  static Part load(ScratchFile& scratch, std::size_t columns) {
    std::array<i64, 2> lengths{};
    scratch.read(lengths.data(), sizeof lengths);
    Part part{{lengths[0], std::vector<Column>(columns)}, std::u32string(lengths[1], 0)};
    scratch.read(part.file.data(), part.file.size() * sizeof(char32_t));
    for (Column& column : part.list.columns) {
      scratch.read(&column.dtype, sizeof column.dtype);
      column.values = Buffer::allocate(part.list.rows * size_of(column.dtype));
      scratch.read(column.values.data(), column.values.size());
    }
    return part;
  }
};

/// The longest file name and the widest types fix the layout of every row, so nothing can be written until the last
/// list is known. Those before it wait in a scratch file.
class StructuredArrayWriter : public ListWriter {
 public:
  StructuredArrayWriter(Output& output, const ListOptions& options)
      : ListWriter(options.file_column), output_(output) {}

  void finish() override {
    std::vector<std::string> fields;
    if (has_file_column()) fields.push_back(fmt::format("('file', '<U{}')", name_length_));
    for (std::size_t c = 0; c < types_.size(); ++c)
      fields.push_back(fmt::format("({}, {})", json_text(latest_.list.columns[c].name), quoted_type(types_[c])));
    write_header(output_, fmt::format("[{}]", join(fields, ", ")), std::array{rows_});
    if (earlier_) earlier_->rewind();
    for (i64 i = 0; earlier_ && i < earlier_count_; ++i) write_part(Part::load(*earlier_, types_.size()));
    write_part(std::move(latest_));
  }

 private:
  std::vector<DType> types_with(const List& list) const {
    std::vector<DType> types(list.columns.size());
    for (std::size_t c = 0; c < types.size(); ++c) {
      const DType type = list.columns[c].dtype;
      types[c] = types_.empty() ? type : common_type(std::array{types_[c], type});
    }
    return types;
  }

  void require_fitting_types(const List& list) const override { types_with(list); }

  void write_rows(const List& list, std::string_view file, bool first) override {
    types_ = types_with(list);
    if (!first) {
      if (!earlier_) earlier_ = output_.scratch_file();
      latest_.store(*earlier_);
      ++earlier_count_;
    }
    latest_ = {list, code_points(file)};
    name_length_ = std::max(name_length_, latest_.file.size());
    rows_ += list.rows;
  }

  void write_part(Part part) {
    part.file.resize(has_file_column() ? name_length_ : 0);
    const std::size_t name_bytes = part.file.size() * sizeof(char32_t);
    std::size_t row_bytes = name_bytes;
    for (std::size_t c = 0; c < types_.size(); ++c) {
      Column& column = part.list.columns[c];
      column.values = widen(column.values, column.dtype, types_[c], part.list.rows);
      row_bytes += size_of(types_[c]);
    }
    const auto encode = [&](Band rows, std::string& bytes) {
      bytes.resize(rows.count * row_bytes);
      for (i64 row = 0; has_file_column() && row < rows.count; ++row)
        std::memcpy(&bytes[row * row_bytes], part.file.data(), name_bytes);
      std::byte* field = bytes_of(bytes) + name_bytes;
      for (std::size_t c = 0; c < types_.size(); ++c) {
        const std::size_t size = size_of(types_[c]);
        copy_samples(part.list.columns[c].values.data() + rows.first * size, static_cast<i64>(size), field,
                     static_cast<i64>(row_bytes), rows.count, size);
        field += size;
      }
    };
    encode_in_order(part.list.rows, items_in_band(row_bytes), encode,
                    [&](std::string_view bytes) { output_.write(bytes); });
  }

  Output& output_;
  std::optional<ScratchFile> earlier_;
  i64 earlier_count_ = 0;
  Part latest_;
  std::vector<DType> types_;
  std::size_t name_length_ = 1;
  i64 rows_ = 0;
};

}  // namespace

const ImageCodec kNpy = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with(kMagic); },
    .open = open_npy,
    .takes_axes = true,
    .write = write_npy,
    .holds_volumes = true,
};

const ListCodec kNpyList = {[](Output& output, const ListOptions& options) -> std::unique_ptr<ListWriter> {
  return std::make_unique<StructuredArrayWriter>(output, options);
}};

}  // namespace sumac::io
