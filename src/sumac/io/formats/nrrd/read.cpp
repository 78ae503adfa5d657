// Reads NRRD: raw, gzip and text data, attached or in other files.
#include <algorithm>
#include <cctype>
#include <cmath>

#include "sumac/io/array.hpp"
#include "sumac/io/axes.hpp"
#include "sumac/io/formats/nrrd/nrrd.hpp"
#include "sumac/io/formats/nrrd/read_header.hpp"
#include "sumac/io/formats/nrrd/read_samples.hpp"
#include "sumac/io/gzip.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

DType parse_type(std::string_view name) {
  for (const DType type : kAllDTypes) {
    if (std::ranges::count(words(nrrd_type_names(type), ","), lower_case(name)) > 0) return type;
  }
  throw Error("its type is {}, and only integers and floats are read", excerpt(name));
}

/// One letter for each axis, fastest first. An axis holds channels if its kind says so, or if it alone has no
/// direction.
std::string implied_axes(const NrrdHeader& header, const std::vector<i64>& lengths, const ReadOptions& options) {
  const std::vector<std::string_view> kinds = words(header.get("kinds"));
  const auto directions = header.vectors("space directions");
  std::string letters(lengths.size(), '?');
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    const std::string kind = axis < kinds.size() ? lower_case(kinds[axis]) : "none";
    const bool unknown = kind == "none" || kind == "???";
    if (unknown ? axis < directions.size() && directions[axis].empty() : !is_domain_kind(kind))
      letters[axis] = lengths[axis] == 1 ? '-' : 'c';
  }
  // Unless it is asked for, time is a domain like any other, as far as one is free.
  const std::size_t time = std::ranges::find(kinds, "time") - kinds.begin();
  const bool has_time = time < std::min(kinds.size(), letters.size());
  const bool is_crowded =
      std::ranges::count(letters, '?') > 3 && (letters.size() > 4 || Notes::parse(header.text).frames() > 0);
  if (has_time && (options.takes_time() || is_crowded)) letters[time] = 't';
  if (letters == "????" && lengths[3] != 1) {
    const bool first = kinds.empty() && lengths[0] <= lengths[3];
    letters[first ? 0 : 3] = 'c';
    options.warn(fmt::format("reading its {} axis as channels; --axes {} reads the other end",
                             first ? "fastest" : "slowest", first ? "czyx" : "zyxc"));
  }
  std::string_view unused = "xyz";
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    if (letters[axis] != '?' || (unused.empty() && lengths[axis] == 1)) continue;
    letters[axis] = unused.empty() ? 'c' : unused.front();
    unused.remove_prefix(unused.empty() ? 0 : 1);
  }
  if (has_time && letters[time] == 'z' && lengths[time] > 1) options.warn(kTimesAsSlices);
  if (std::ranges::count(letters, 'c') > 1) {
    throw Error("its sizes are {}: more axes than width, height, depth and channels. Take a part with unu slice",
                excerpt(header.get("sizes")));
  }
  return letters;
}

/// The files of "slice%03d.raw 0 9 1". The pattern is the file's text, so it never reaches printf.
std::vector<std::string> numbered_files(const std::vector<std::string_view>& items) {
  constexpr i64 kMostFiles = 1 << 16;
  constexpr std::size_t kLongestPattern = 512;
  const std::size_t percent = items[0].find('%');
  const std::size_t letter = items[0].find_first_not_of("0123456789", percent + 1);
  const auto number = [&](int i) {
    return std::clamp<i64>(integer_in(items[i], "data file"), -kMostFiles * kMostFiles, kMostFiles * kMostFiles);
  };
  const i64 count = number(3) == 0 ? 0 : (number(2) - number(1)) / number(3) + 1;
  if (letter == std::string_view::npos || items[0][letter] != 'd' || letter - percent > 3 || count < 1 ||
      count > kMostFiles || items[0].size() > kLongestPattern) {
    throw Error("the header is damaged: {} does not number its data files", excerpt(items[0]));
  }
  const std::string_view width = items[0].substr(percent + 1, letter - percent - 1);
  std::vector<std::string> names(count);
  for (i64 i = 0; i < count; ++i) {
    const i64 value = number(1) + i * number(3);
    const i64 digits = std::max<i64>(1, parse_integer(width).value_or(1));
    names[i] =
        fmt::format("{}{}{}", items[0].substr(0, percent),
                    width.starts_with('0') ? fmt::format("{:0{}}", value, digits) : fmt::format("{:{}}", value, digits),
                    items[0].substr(letter + 1));
  }
  return names;
}

std::vector<std::string> data_files(const NrrdHeader& header) {
  const std::string_view value = header.get("datafile");
  if (value.empty()) return {};
  if (header.lists_files() && header.listed_files.empty())
    throw Error("the header is cut short: it lists no data files");
  if (header.lists_files()) return header.listed_files;
  const std::vector<std::string_view> items = words(value);
  if (items.size() >= 4 && items[0].find('%') != std::string_view::npos) return numbered_files(items);
  return {std::string(value)};
}

NrrdStorage parse_storage(const NrrdHeader& header) {
  NrrdStorage storage{.dtype = parse_type(header.get("type")),
                      .line_skip = header.integer_or_zero("lineskip"),
                      .byte_skip = header.integer_or_zero("byteskip"),
                      .files = data_files(header),
                      .header_bytes = std::ssize(header.text)};
  const std::string encoding = lower_case(header.get("encoding"));
  if (encoding == "gz" || encoding == "gzip") {
    storage.encoding = NrrdStorage::Encoding::Gzip;
  } else if (encoding == "txt" || encoding == "text" || encoding == "ascii") {
    storage.encoding = NrrdStorage::Encoding::Text;
  } else if (encoding != "raw") {
    throw Error("its encoding is {}, and raw, gzip and text are read. Convert it with unu save -e raw",
                excerpt(encoding));
  }
  if (storage.byte_skip < (storage.encoding == NrrdStorage::Encoding::Raw ? -1 : 0)) {
    throw Error("its byte skip of {} is not read with {} data", storage.byte_skip, encoding);
  }
  return storage;
}

/// Whether the samples follow the header at once.
bool is_attached(const NrrdStorage& storage) {
  return storage.line_skip == 0 && storage.byte_skip == 0 && storage.files.empty();
}

bool is_in_place(const NrrdStorage& storage) {
  return storage.encoding == NrrdStorage::Encoding::Raw && is_attached(storage);
}

bool is_big_endian(const NrrdHeader& header, const NrrdStorage& storage) {
  if (storage.encoding == NrrdStorage::Encoding::Text || size_of(storage.dtype) == 1) return false;
  const std::string endian = lower_case(header.get("endian"));
  if (endian != "big" && endian != "little")
    throw Error("the header does not give the byte order. Add \"endian: little\" or big");
  return endian == "big";
}

void apply_notes(const NrrdHeader& header, const Source& source, Decoder& decoder) {
  const Notes notes = Notes::parse(header.text);
  if (notes.get(kBatchFrameBytes) && !source.path.empty())
    throw Error("it holds a batch of images, which is read from stdin only. Pipe it in");
  if (!notes.apply_to(decoder.info, decoder.frames())) return;
  DType& dtype = decoder.info.dtype;
  if (dtype == DType::U8 && notes.get("dtype") == "bool") dtype = DType::Bool;
  if (dtype == DType::F32 && notes.get("dtype") == "f16") dtype = DType::F16;
}

Decoder open_nrrd(const Source& source, const ReadOptions& options) {
  const NrrdHeader header(source.text());
  const NrrdStorage storage = parse_storage(header);
  std::vector<i64> lengths;
  for (const std::string_view word : words(header.get("sizes"))) lengths.push_back(integer_in(word, "sizes"));
  if (lengths.empty() || std::ssize(lengths) != header.integer_or_zero("dimension")) {
    throw Error("the header is damaged: its sizes do not match its dimension");
  }
  const std::vector<i64> slowest_first(lengths.rbegin(), lengths.rend());
  if (!options.axes.empty()) require_axes(options.axes, slowest_first);
  const std::string letters = options.axes.empty() ? implied_axes(header, lengths, options)
                                                   : std::string(options.axes.rbegin(), options.axes.rend());
  Array array = dense_array(slowest_first, std::string(letters.rbegin(), letters.rend()), storage.dtype);
  array.layout.big_endian = is_big_endian(header, storage);
  Decoder decoder = array.decoder();
  ImageInfo& info = decoder.info;
  const std::size_t channel_axis = letters.find('c');
  const std::vector<std::string_view> kinds = words(header.get("kinds"));
  if (channel_axis < kinds.size() && lower_case(kinds[channel_axis]).starts_with("rgb"))
    info.channels = picture_channel_names(info.channels.size());
  apply_notes(header, source, decoder);
  read_nrrd_geometry(header, letters, info);
  read_nrrd_attributes(header, letters, info);

  if (is_in_place(storage)) {
    array.layout.offset = storage.header_bytes;
    set_final_array(decoder, source, array.layout, options.warn);
  } else if (decoder.frames() > 1 && storage.encoding == NrrdStorage::Encoding::Gzip && is_attached(storage)) {
    set_gzipped_array(decoder, Gzipped::from(source, storage.header_bytes), array.layout, options);
  } else {
    decoder.start = std::bind_front(decode_nrrd, source, storage, array.layout);
  }
  if (info.dtype == DType::F16)
    decoder.start = [floats = decoder.start](const Request& request) { return as_halves(floats(request), request); };
  return decoder;
}

bool streams(std::string_view start) {
  return start.find("\n\n") != std::string_view::npos && is_in_place(parse_storage(NrrdHeader(start)));
}

bool is_nrrd(std::string_view bytes) { return bytes.starts_with("NRRD0"); }

}  // namespace

std::vector<std::string> nrrd_data_files(const std::filesystem::path& path) {
  std::error_code unreachable;
  if (lower_case(path.extension().native()) != ".nhdr" || !std::filesystem::is_regular_file(path, unreachable))
    return {};
  try {
    const Source source = load_source(path);
    std::vector<std::string> files = data_files(NrrdHeader(source.text()));
    for (std::string& file : files) file = path.parent_path() / file;
    return files;
  } catch (const Error&) {
    return {};  // Opening it will say what is wrong.
  }
}

const ReadCodec kNrrdReader = {.recognises = is_nrrd, .open = open_nrrd, .takes_axes = true, .streams = streams};

}  // namespace sumac::io
