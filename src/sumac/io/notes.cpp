#include "sumac/io/notes.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "sumac/core/error.hpp"
#include "sumac/io/number_text.hpp"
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

std::string size_text(const ImageInfo& info, i64 frames = 1) {
  return fmt::format("{},{},{},{}", info.shape.width, info.shape.height, info.shape.depth * frames,
                     info.channels.size());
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
  visit("time_step", geometry.time_step);
  visit("time_unit", geometry.time_unit);
}

// Words are in the order of their enumerations.
constexpr std::array<std::string_view, 3> kAlphaWords = {"none", "straight", "premultiplied"};
constexpr std::array<std::string_view, 3> kNodataWords = {"stored", "replaced", "ignored"};

template <class Enumeration>
Enumeration meant_by(std::string_view word, std::span<const std::string_view> known) {
  const auto found = std::ranges::find(known, word);
  if (found == known.end()) throw Error("a sumac note is damaged: {} is not known", excerpt(word));
  return static_cast<Enumeration>(found - known.begin());
}

/// Its format, name, value and what undoes it.
std::string to_note(const Attribute& attribute) {
  const Change& change = attribute.undone_by;
  return fmt::format("{},{},{},{}{}{}", encode(attribute.format), encode(attribute.name), encode(attribute.value),
                     change.samples ? "s" : "", change.channels ? "c" : "", change.extent ? "e" : "");
}
void from_note(std::string_view note, std::vector<Attribute>& attributes) {
  const std::vector<std::string_view> items = split(note, ',');
  for (std::size_t i = 0; i + 4 <= items.size(); i += 4) {
    const auto has = [&](char letter) { return items[i + 3].find(letter) != std::string_view::npos; };
    attributes.push_back(
        {decode(items[i]), decode(items[i + 1]), decode(items[i + 2]), {has('s'), has('c'), has('e')}});
  }
}

std::string channel_key(std::string_view key, std::size_t channel) { return fmt::format("{}.{}", key, channel); }

}  // namespace

void Notes::record_meaning(const ImageInfo& info) {
  for (std::size_t c = 0; c < info.channels.size(); ++c) {
    const ChannelMeaning& channel = info.meaning.of(info.channels[c]);
    if (channel.alpha) set(channel_key("alpha", c), kAlphaWords.at(static_cast<std::size_t>(*channel.alpha)));
    if (!channel.older_name.empty()) set(channel_key("older_name", c), channel.older_name);
    if (channel.is_normal) set(channel_key("normal", c), "1");
    if (channel.scale != Scale{})
      encoded_[channel_key("scale", c)] = to_note(std::vector{channel.scale.factor, channel.scale.offset});
  }
  if (info.meaning.is_rgb) set("rgb", *info.meaning.is_rgb ? "1" : "0");
  if (const std::optional<Nodata>& nodata = info.meaning.nodata)
    encoded_["nodata"] =
        fmt::format("{},{}", encode(nodata->value), kNodataWords.at(static_cast<std::size_t>(nodata->state)));
}

void Notes::add_for_pipe(const ImageInfo& info) {
  std::size_t room = kLongestFrameHeader / 2;
  const auto record = [&](const std::string& key, const std::vector<Attribute>& attributes) {
    std::vector<std::string> fitting;
    for (const Attribute& attribute : attributes) {
      std::string note = to_note(attribute);
      if (note.size() > room) continue;
      room -= note.size();
      fitting.push_back(std::move(note));
    }
    if (!fitting.empty()) encoded_[key] = join(fitting, ",");
  };
  record("attributes", info.meaning.attributes);
  for (std::size_t c = 0; c < info.channels.size(); ++c)
    record(channel_key("attributes", c), info.meaning.of(info.channels[c]).attributes);
  std::vector<f64> levels;
  for (const TableColour& colour : info.meaning.colours) levels.insert(levels.end(), colour.begin(), colour.end());
  if (!levels.empty()) encoded_["colours"] = to_note(levels);
  if (!info.geometry.first_pixel.empty()) encoded_["first_pixel"] = to_note(info.geometry.first_pixel);
}

void Notes::restore_meaning(ImageInfo& info) const {
  const auto note = [&](const std::string& key) {
    const auto found = encoded_.find(key);
    return found == encoded_.end() ? std::string_view() : std::string_view(found->second);
  };
  Meaning& meaning = info.meaning;
  for (std::size_t c = 0; c < info.channels.size(); ++c) {
    ChannelMeaning channel = meaning.of(info.channels[c]);
    if (const auto word = note(channel_key("alpha", c)); !word.empty())
      channel.alpha = meant_by<Alpha>(word, kAlphaWords);
    if (const auto name = get(channel_key("older_name", c))) channel.older_name = *name;
    channel.is_normal = note(channel_key("normal", c)) == "1";
    std::vector<f64> scale;
    from_note(note(channel_key("scale", c)), scale);
    if (scale.size() == 2) channel.scale = {scale[0], scale[1]};
    from_note(note(channel_key("attributes", c)), channel.attributes);
    if (channel != ChannelMeaning{}) meaning.channels[info.channels[c]] = std::move(channel);
  }
  if (const std::string_view rgb = note("rgb"); !rgb.empty()) meaning.is_rgb = rgb == "1";
  if (const std::string_view nodata = note("nodata"); !nodata.empty()) {
    const std::vector<std::string_view> items = items_of(nodata, 2);
    if (!parse_number(items[0])) throw Error("a sumac note is damaged: {} is not a number", excerpt(items[0]));
    meaning.nodata = {std::string(items[0]), meant_by<Nodata::State>(items[1], kNodataWords)};
  }
  from_note(note("attributes"), meaning.attributes);
  const std::vector<std::string_view> levels = words(note("colours"), ",");
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (i % 4 == 0) meaning.colours.emplace_back();
    meaning.colours.back().at(i % 4) = static_cast<u16>(bounded(levels[i], 0, 0xffff));
  }
}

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
  if (info.frames > 0) notes.set("frames", std::to_string(info.frames));
  for_each_field(info.geometry, record);
  notes.record_meaning(info);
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

i64 Notes::frames() const { return bounded(get("frames").value_or("0"), 0, INT32_MAX); }

bool Notes::are_idle() const { return encoded_.size() == 3 && channels().size() == 1; }

bool Notes::apply_to(ImageInfo& info, i64 frames) const {
  std::vector<std::string> names = channels();
  if (get("size") != size_text(info, frames) || names.size() != info.channels.size()) return false;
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
  restore("first_pixel", info.geometry.first_pixel);
  restore_meaning(info);
  return true;
}

}  // namespace sumac::io
