#include "sumac/io/notes.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "sumac/core/error.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// Raise this only for a change that would make an older release misread a file. Unknown keys are ignored.
constexpr i64 kVersion = 1;
constexpr std::string_view kPrefix = "sumac.";

std::string encode(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const bool plain =
        letter > ' ' && letter <= '~' && std::string_view("%,:=\\").find(letter) == std::string_view::npos;
    encoded += plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<u8>(letter));
  }
  return encoded;
}

std::string decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto letter = static_cast<u8>(text[i]);
    if (letter == '%' && i + 2 < text.size()) {
      const char* digits = text.data() + i + 1;
      if (std::from_chars(digits, digits + 2, letter, 16).ptr == digits + 2) i += 2;
    }
    decoded += static_cast<char>(letter);
  }
  return decoded;
}

std::string size_text(const ImageInfo& info) {
  return fmt::format("{},{},{},{}", info.shape.width, info.shape.height, info.shape.depth, info.channels.size());
}

// Each kind of field, as text and back. Empty text stands for a field that is not set.

std::string to_note(const std::string& text) { return encode(text); }
void from_note(std::string_view note, std::string& text) { text = decode(note); }

std::string to_note(const std::vector<f64>& numbers) { return join_numbers(numbers, ","); }
void from_note(std::string_view note, std::vector<f64>& numbers) { numbers = numbers_in(note, "sumac notes", ","); }

std::string to_note(const std::vector<std::vector<f64>>& vectors) {
  std::string note;
  for (const std::vector<f64>& vector : vectors) note.append(note.empty() ? "" : ";").append(to_note(vector));
  return note;
}
void from_note(std::string_view note, std::vector<std::vector<f64>>& vectors) {
  vectors.clear();
  for (const std::string_view vector : words(note, ";")) from_note(vector, vectors.emplace_back());
}

std::string to_note(std::vector<std::string> texts) {
  std::ranges::transform(texts, texts.begin(), encode);
  return join(texts, ",");
}
void from_note(std::string_view note, std::vector<std::string>& texts) {
  texts.clear();
  for (const std::string_view text : split(note, ',')) texts.push_back(decode(text));
}

std::vector<std::string_view> items_of(std::string_view note, std::size_t count) {
  std::vector<std::string_view> items = split(note, ',');
  if (items.size() != count)
    throw Error("the sumac note {} is damaged: it should have {} numbers", excerpt(note), count);
  return items;
}

int bounded(std::string_view text, i64 lowest, i64 highest) {
  const i64 number = integer_in(text, "sumac note");
  if (number < lowest || number > highest) throw Error("a sumac note is damaged: {} is out of range", number);
  return static_cast<int>(number);
}

std::string to_note(const std::optional<PixelWindow>& window) {
  return window ? fmt::format("{},{},{},{}", window->min_x, window->min_y, window->max_x, window->max_y) : "";
}
void from_note(std::string_view note, std::optional<PixelWindow>& window) {
  const std::vector<std::string_view> items = items_of(note, 4);
  const auto item = [&](int i) { return bounded(items[i], -(1 << 30), 1 << 30); };
  window = {item(0), item(1), item(2), item(3)};
}

std::string to_note(const std::optional<Resolution>& resolution) {
  return resolution ? to_note(std::vector{resolution->x, resolution->y, static_cast<f64>(resolution->unit)}) : "";
}
void from_note(std::string_view note, std::optional<Resolution>& resolution) {
  const auto unit = static_cast<Resolution::Unit>(bounded(items_of(note, 3).back(), 1, 3));
  std::vector<f64> numbers;
  from_note(note, numbers);
  if (numbers.size() == 3) resolution = Resolution::checked(numbers[0], numbers[1], unit);
}

std::string to_note(const std::optional<int>& orientation) { return orientation ? std::to_string(*orientation) : ""; }
void from_note(std::string_view note, std::optional<int>& orientation) { orientation = bounded(note, 1, 8); }

template <class SomeGeometry, class Visit>
void for_each_field(SomeGeometry& geometry, const Visit& visit) {
  visit("data_window", geometry.data_window);
  visit("display_window", geometry.display_window);
  visit("resolution", geometry.resolution);
  visit("orientation", geometry.orientation);
  visit("spacing", geometry.spacing);
  visit("unit", geometry.unit);
  visit("axis_units", geometry.axis_units);
  visit("origin", geometry.origin);
  visit("directions", geometry.directions);
  visit("space", geometry.space);
  visit("centers", geometry.centers);
  visit("measurement_frame", geometry.measurement_frame);
  visit("geo_pixel_scale", geometry.georeference.pixel_scale);
  visit("geo_tie_points", geometry.georeference.tie_points);
  visit("geo_transformation", geometry.georeference.transformation);
  visit("geo_keys", geometry.georeference.keys);
  visit("geo_key_numbers", geometry.georeference.key_numbers);
  visit("geo_key_text", geometry.georeference.key_text);
  visit("sensor_pose", geometry.sensor_pose);
}

}  // namespace

Notes Notes::describing(const ImageInfo& info) {
  Notes notes;
  const auto record = [&](const char* key, const auto& field) {
    if (std::string note = to_note(field); !note.empty()) notes.encoded_[key] = std::move(note);
  };
  notes.encoded_ = {
      {"version", std::to_string(kVersion)}, {"size", size_text(info)}, {"channels", to_note(info.channels)}};
  if (info.table) {
    notes.set("table", info.table->kind == TableInfo::Kind::Moments ? "moments" : "sums");
    notes.set("table_padded", info.table->padded ? "1" : "0");
    record("table_origin", info.table->origin);
  }
  for_each_field(info.geometry, record);
  return notes;
}

Notes Notes::parse(std::string_view text) {
  Notes notes;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const std::size_t equals = line.find('=');
    if (!line.starts_with(kPrefix) || equals == std::string_view::npos) continue;
    const std::string_view key = trim(line.substr(kPrefix.size(), equals - kPrefix.size()), ":");
    notes.encoded_[std::string(key)] = line.substr(equals + 1);
  }
  const std::optional<std::string> version = notes.get("version");
  if (!version) return {};
  if (const i64 number = integer_in(*version, "sumac.version"); number > kVersion) {
    throw Error("a later sumac wrote it: its notes are version {}, and this release reads {}. Update sumac", number,
                kVersion);
  }
  return notes;
}

void Notes::set(const std::string& key, std::string_view value) { encoded_[key] = encode(value); }

std::optional<std::string> Notes::get(std::string_view key) const {
  const auto found = encoded_.find(key);
  return found == encoded_.end() ? std::nullopt : std::optional(decode(found->second));
}

std::string Notes::text(std::string_view equals) const {
  std::string lines;
  for (const auto& [key, value] : encoded_) lines += fmt::format("{}{}{}{}\n", kPrefix, key, equals, value);
  return lines;
}

std::vector<std::string> Notes::channels() const {
  std::vector<std::string> names;
  if (const auto found = encoded_.find("channels"); found != encoded_.end()) from_note(found->second, names);
  return names;
}

bool Notes::apply_to(ImageInfo& info) const {
  std::vector<std::string> names = channels();
  if (get("size") != size_text(info) || names.size() != info.channels.size()) return false;
  const auto restore = [&](const char* key, auto& field) {
    if (const auto found = encoded_.find(key); found != encoded_.end()) from_note(found->second, field);
  };
  info.channels = std::move(names);
  info.is_noted = true;
  if (const std::optional<std::string> kind = get("table")) {
    info.table = {
        *kind == "moments" ? TableInfo::Kind::Moments : TableInfo::Kind::Sums, get("table_padded") == "1", {}};
    restore("table_origin", info.table->origin);
  }
  for_each_field(info.geometry, restore);
  return true;
}

}  // namespace sumac::io
