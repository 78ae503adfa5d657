#include "sumac/io/formats/nrrd/read_header.hpp"

#include <iomanip>
#include <sstream>

#include "sumac/core/error.hpp"
#include "sumac/io/formats/nrrd/nrrd.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

std::string key_of(std::string_view field) {
  std::string key = lower_case(field);
  std::erase(key, ' ');
  return key;
}

}  // namespace

NrrdHeader::NrrdHeader(std::string_view file) {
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

void NrrdHeader::add(std::string_view line) {
  if (lists_files()) {
    listed_files.emplace_back(line);
    return;
  }
  if (line.starts_with('#')) return;
  if (is_key_and_value(line)) return pairs.push_back(line);
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos)
    throw Error("the header is damaged or cut short: {} is not a field", excerpt(line));
  fields_[key_of(line.substr(0, colon))] = trim(line.substr(colon + 1));
}

std::string_view NrrdHeader::get(std::string_view field) const {
  const auto found = fields_.find(key_of(field));
  return found == fields_.end() ? "" : found->second;
}

i64 NrrdHeader::integer_or_zero(std::string_view field) const {
  return get(field).empty() ? 0 : integer_in(get(field), field);
}

std::vector<std::vector<f64>> NrrdHeader::vectors(std::string_view field) const {
  std::vector<std::vector<f64>> found;
  for (std::string_view value = get(field); !value.empty(); value = trim(value, " \t)")) {
    const bool is_vector = value.starts_with('(');
    const std::string_view item = take_word(value, is_vector ? ")" : kBlanks);
    found.push_back(is_vector ? numbers_in(item, field, "(, \t") : std::vector<f64>());
  }
  return found;
}

std::vector<std::string> NrrdHeader::strings(std::string_view field) const {
  std::vector<std::string> found;
  if (get(field).empty()) return found;
  std::istringstream stream{std::string(get(field))};
  for (std::string item; stream >> std::quoted(item);) found.push_back(item);
  return found;
}

}  // namespace sumac::io
