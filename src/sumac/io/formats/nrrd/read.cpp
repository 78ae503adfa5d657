// Reads NRRD: raw, gzip and text data, attached or in other files.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <iomanip>
#include <map>
#include <sstream>

#include "sumac/io/array.hpp"
#include "sumac/io/axes.hpp"
#include "sumac/io/formats/nrrd/nrrd.hpp"
#include "sumac/io/formats/nrrd/read_samples.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

class Header {
 public:
  explicit Header(std::string_view file) {
    std::string_view rest = file;
    const std::string_view magic = take_line(rest);
    if (magic.size() != 8 || magic < "NRRD0001" || magic > "NRRD0005") {
      throw Error("it starts with {}, and NRRD0001 to NRRD0005 are read", excerpt(magic));
    }
    bool ended = false;
    while (!rest.empty() && !ended) {
      const std::string_view line = take_line(rest);
      ended = line.empty();
      if (!ended) add(line);
    }
    if (!ended && get("datafile").empty())
      throw Error("the file is cut short within its header. Copy or export it again");
    text = file.substr(0, file.size() - rest.size());
  }

  /// Fields are named in lower case without spaces, since the format allows "byte skip" and "byteskip" alike.
  std::string_view get(const std::string& field) const {
    const auto found = fields_.find(field);
    return found == fields_.end() ? "" : found->second;
  }

  i64 integer_or_zero(const std::string& field) const { return get(field).empty() ? 0 : integer_in(get(field), field); }

  /// Whether the names of the data files fill the rest of the header.
  bool lists_files() const { return get("datafile") == "LIST" || get("datafile").starts_with("LIST "); }

  std::string_view text;
  std::vector<std::string> listed_files;

 private:
  void add(std::string_view line) {
    if (lists_files()) {
      listed_files.emplace_back(line);
      return;
    }
    const std::size_t colon = line.find(':');
    if (line.starts_with('#') || line.find(":=") < line.find(": ")) return;
    if (colon == std::string_view::npos)
      throw Error("the header is damaged or cut short: {} is not a field", excerpt(line));
    std::string field = lower_case(line.substr(0, colon));
    std::erase(field, ' ');
    fields_[field] = trim(line.substr(colon + 1));
  }

  std::map<std::string, std::string_view> fields_;
};

DType parse_type(std::string_view name) {
  for (const DType type : kAllDTypes) {
    if (std::ranges::count(words(nrrd_type_names(type), ","), lower_case(name)) > 0) return type;
  }
  throw Error("its type is {}, and only integers and floats are read", excerpt(name));
}

/// Each "(1,0,0)" of a field, and an empty vector for each "none".
std::vector<std::vector<f64>> parse_vectors(std::string_view value, std::string_view field) {
  std::vector<std::vector<f64>> vectors;
  for (value = trim(value); !value.empty(); value = trim(value, " \t)")) {
    const bool is_vector = value.starts_with('(');
    const std::string_view item = take_word(value, is_vector ? ")" : kBlanks);
    vectors.push_back(is_vector ? numbers_in(item, field, "(, \t") : std::vector<f64>());
  }
  return vectors;
}

/// One letter for each axis, fastest first. An axis holds channels if its kind says so, or if it alone has no
/// direction.
std::string implied_axes(const Header& header, const std::vector<i64>& lengths, const Warn& warn) {
  const std::vector<std::string_view> kinds = words(header.get("kinds"));
  const auto directions = parse_vectors(header.get("spacedirections"), "space directions");
  std::string letters(lengths.size(), '?');
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    const std::string kind = axis < kinds.size() ? lower_case(kinds[axis]) : "none";
    const bool unknown = kind == "none" || kind == "???";
    const bool in_space = kind == "domain" || kind == "space" || kind == "time";
    if (unknown ? axis < directions.size() && directions[axis].empty() : !in_space)
      letters[axis] = lengths[axis] == 1 ? '-' : 'c';
  }
  if (letters == "????" && lengths[3] != 1) {
    const bool first = kinds.empty() && lengths[0] <= lengths[3];
    letters[first ? 0 : 3] = 'c';
    warn(fmt::format("reading its {} axis as channels; --axes {} reads the other end", first ? "fastest" : "slowest",
                     first ? "czyx" : "zyxc"));
  }
  std::string_view unused = "xyz";
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    if (letters[axis] != '?' || (unused.empty() && lengths[axis] == 1)) continue;
    letters[axis] = unused.empty() ? 'c' : unused.front();
    unused.remove_prefix(unused.empty() ? 0 : 1);
  }
  if (std::ranges::count(letters, 'c') > 1) {
    throw Error("its sizes are {}: more axes than width, height, depth and channels. Take a part with unu slice",
                excerpt(header.get("sizes")));
  }
  return letters;
}

/// The entries of a per-axis field that belong to x, y and z, as far as they are known.
template <class T, class IsKnown>
std::vector<T> along_space(const std::vector<T>& entries, std::string_view letters, IsKnown is_known) {
  std::vector<T> found;
  for (const char letter : {'x', 'y', 'z'}) {
    const std::size_t axis = letters.find(letter);
    if (axis >= entries.size() || !is_known(entries[axis])) break;
    found.push_back(entries[axis]);
  }
  return found;
}

/// Each "mm" of a field. A header that was typed may leave out the quotes.
std::vector<std::string> parse_strings(std::string_view value) {
  std::vector<std::string> strings;
  std::istringstream stream{std::string(value)};
  for (std::string text; stream >> std::quoted(text);) strings.push_back(text);
  return strings;
}

/// Without directions, each axis is a coordinate of its own.
void read_axes(const Header& header, std::string_view letters, ImageInfo& info) {
  Geometry& geometry = info.geometry;
  const auto numbers = [&](const char* field, std::string_view name) {
    return along_space(numbers_in(header.get(field), name), letters, [](f64 number) { return std::isfinite(number); });
  };
  std::vector<f64> spacing = numbers("spacings", "spacings");
  const std::vector<f64> least = numbers("axismins", "axis mins");
  const std::vector<f64> most = numbers("axismaxs", "axis maxs");
  for (std::size_t axis = spacing.size(); axis < std::min(least.size(), most.size()); ++axis) {
    const i64 steps = info.shape[static_cast<int>(axis)] - (geometry.is_on_nodes(axis) ? 1 : 0);
    spacing.push_back((most[axis] - least[axis]) / static_cast<f64>(std::max<i64>(steps, 1)));
  }
  if (!spacing.empty()) geometry.spacing = spacing;
  if (!least.empty()) geometry.origin = least;
  set_units(geometry,
            along_space(parse_strings(header.get("units")), letters, [](const std::string&) { return true; }));
}

void read_geometry(const Header& header, std::string_view letters, ImageInfo& info) {
  Geometry& geometry = info.geometry;
  const std::string centers = lower_case(header.get(header.get("centers").empty() ? "centerings" : "centers"));
  if (!centers.empty())
    geometry.centers = along_space(parse_strings(centers), letters, [](const std::string&) { return true; });
  const auto directions = along_space(parse_vectors(header.get("spacedirections"), "space directions"), letters,
                                      [](const std::vector<f64>& step) { return !step.empty(); });
  if (directions.empty()) return read_axes(header, letters, info);
  geometry.directions = directions;
  geometry.space = header.get("space");
  geometry.origin = numbers_in(header.get("spaceorigin"), "space origin", "(), \t");
  geometry.spacing = lengths_of(directions);
  geometry.measurement_frame = parse_vectors(header.get("measurementframe"), "measurement frame");
  set_units(geometry, parse_strings(header.get("spaceunits")));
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

std::vector<std::string> data_files(const Header& header) {
  const std::string_view value = header.get("datafile");
  if (value.empty()) return {};
  if (header.lists_files() && header.listed_files.empty())
    throw Error("the header is cut short: it lists no data files");
  if (header.lists_files()) return header.listed_files;
  const std::vector<std::string_view> items = words(value);
  if (items.size() >= 4 && items[0].find('%') != std::string_view::npos) return numbered_files(items);
  return {std::string(value)};
}

NrrdStorage parse_storage(const Header& header) {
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

/// Whether the samples are the bytes that follow the header.
bool is_in_place(const NrrdStorage& storage) {
  return storage.encoding == NrrdStorage::Encoding::Raw && storage.line_skip == 0 && storage.byte_skip == 0 &&
         storage.files.empty();
}

bool is_big_endian(const Header& header, const NrrdStorage& storage) {
  if (storage.encoding == NrrdStorage::Encoding::Text || size_of(storage.dtype) == 1) return false;
  const std::string endian = lower_case(header.get("endian"));
  if (endian != "big" && endian != "little")
    throw Error("the header does not give the byte order. Add \"endian: little\" or big");
  return endian == "big";
}

void apply_notes(const Header& header, const Source& source, Decoder& decoder) {
  const Notes notes = Notes::parse(header.text);
  if (notes.get(kBatchFrameBytes) && !source.path.empty())
    throw Error("it holds a batch of frames, which is read from stdin only");
  if (!notes.apply_to(decoder.info)) return;
  DType& dtype = decoder.info.dtype;
  if (dtype == DType::U8 && notes.get("dtype") == "bool") dtype = DType::Bool;
  if (dtype == DType::F32 && notes.get("dtype") == "f16") dtype = DType::F16;
}

Decoder open_nrrd(const Source& source, const ReadOptions& options) {
  const Header header(source.text());
  const NrrdStorage storage = parse_storage(header);
  std::vector<i64> lengths;
  for (const std::string_view word : words(header.get("sizes"))) lengths.push_back(integer_in(word, "sizes"));
  if (lengths.empty() || std::ssize(lengths) != header.integer_or_zero("dimension")) {
    throw Error("the header is damaged: its sizes do not match its dimension");
  }
  const std::vector<i64> slowest_first(lengths.rbegin(), lengths.rend());
  if (!options.axes.empty()) require_axes(options.axes, slowest_first);
  const std::string letters = options.axes.empty() ? implied_axes(header, lengths, options.warn)
                                                   : std::string(options.axes.rbegin(), options.axes.rend());
  Array array = dense_array(slowest_first, std::string(letters.rbegin(), letters.rend()), storage.dtype);
  array.layout.big_endian = is_big_endian(header, storage);
  Decoder decoder;
  ImageInfo& info = decoder.info = std::move(array.info);
  const std::size_t channel_axis = letters.find('c');
  const std::vector<std::string_view> kinds = words(header.get("kinds"));
  if (channel_axis < kinds.size() && lower_case(kinds[channel_axis]).starts_with("rgb"))
    info.channels = picture_channel_names(info.channels.size());
  apply_notes(header, source, decoder);
  read_geometry(header, letters, info);

  if (is_in_place(storage)) {
    array.layout.offset = storage.header_bytes;
    set_final_array(decoder, source, array.layout, options.warn);
  } else {
    decoder.start = std::bind_front(decode_nrrd, source, storage, array.layout);
  }
  if (info.dtype == DType::F16)
    decoder.start = [floats = decoder.start](const Request& request) { return as_halves(floats(request), request); };
  return decoder;
}

bool streams(std::string_view start) {
  return start.find("\n\n") != std::string_view::npos && is_in_place(parse_storage(Header(start)));
}

bool is_nrrd(std::string_view bytes) { return bytes.starts_with("NRRD0"); }

}  // namespace

std::vector<std::string> data_files_of(const std::filesystem::path& path) {
  std::error_code unreachable;
  if (lower_case(path.extension().native()) != ".nhdr" || !std::filesystem::is_regular_file(path, unreachable))
    return {};
  try {
    const Source source = load_source(path);
    std::vector<std::string> files = data_files(Header(source.text()));
    for (std::string& file : files) file = path.parent_path() / file;
    return files;
  } catch (const Error&) {
    return {};  // Opening it will say what is wrong.
  }
}

const ReadCodec kNrrdReader = {.recognises = is_nrrd, .open = open_nrrd, .takes_axes = true, .streams = streams};

}  // namespace sumac::io
