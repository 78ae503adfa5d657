// Reads Zarr 2 and 3: one array of a store, which may be a level of an OME image.
#include <nlohmann/json.hpp>

#include "sumac/io/axes.hpp"
#include "sumac/io/formats/zarr/ome.hpp"
#include "sumac/io/formats/zarr/read_array.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/parts.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace zarr {
namespace {

constexpr int kDeepestNesting = 64;

/// Python writes NaN and Infinity bare, which is not JSON. They become text, as Zarr has them.
std::string with_quoted_specials(std::string_view text) {
  std::string json;
  bool is_in_text = false;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t length = is_in_text && text[at] == '\\' ? 2 : 1;
    bool is_special = false;
    for (const std::string_view special : {"NaN", "Infinity", "-Infinity"}) {
      if (is_in_text || !text.substr(at).starts_with(special)) continue;
      is_special = true;
      length = special.size();
    }
    is_in_text ^= text[at] == '"';
    json.append(is_special ? 1 : 0, '"').append(text.substr(at, length)).append(is_special ? 1 : 0, '"');
    at += length;
  }
  return json;
}

std::optional<Json> load_json(const Store& store, const std::string& key) {
  constexpr u64 kLargestMetadata = 32 << 20;
  return naming("its " + key, [&]() -> std::optional<Json> {
    const std::optional<Entry> entry = store.find(key);
    if (!entry) return std::nullopt;
    if (entry->size > kLargestMetadata) throw Error("it has {} bytes, too many for metadata", entry->size);
    const Buffer bytes = entry->read(0, entry->size);
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
      if (depth > kDeepestNesting) throw Error("it is nested too deeply");
      return true;
    };
    Json json = Json::parse(with_quoted_specials({bytes.as<char>(), bytes.size()}), limit_depth, false);
    if (!json.is_object()) throw Error("it is cut short, or not JSON. Copy or export the store again");
    return json;
  });
}

struct Node {
  /// Empty, or with a slash at its end.
  std::string folder;
  /// Null for a group.
  Json array;
  Json attributes;
};

std::optional<Node> load_node(const Store& store, const std::string& folder) {
  if (const std::optional<Json> own = load_json(store, folder + "zarr.json"))
    return Node{folder, own->at("node_type") == "array" ? *own : Json(), own->value("attributes", Json::object())};
  const std::optional<Json> array = load_json(store, folder + ".zarray");
  if (!array && !store.find(folder + ".zgroup")) return std::nullopt;
  return Node{folder, array.value_or(Json()), load_json(store, folder + ".zattrs").value_or(Json::object())};
}

std::string folder_below(std::string folder, const std::string& path) {
  for (const std::string_view name : words(path, "/")) {
    if (name == ".." || name.find('\0') != std::string_view::npos)
      throw Error("the path {} leads out of the store", excerpt(path));
    if (name != ".") folder.append(name) += '/';
  }
  return folder;
}

Node load_level(const Store& store, const Node& image, const std::string& path) {
  if (path.starts_with('/')) throw Error("the path {} leads out of the store", excerpt(path));
  std::optional<Node> level = load_node(store, folder_below(image.folder, path));
  if (!level || level->array.is_null())
    throw Error("its level {} is missing, so the store is not whole", excerpt(path));
  return *std::move(level);
}

NamedArray named_array(const Node& node, std::string name) {
  if (name.ends_with('/')) name.pop_back();
  return {name, node.array.is_null() ? std::vector<i64>() : node.array.at("shape").get<std::vector<i64>>()};
}

/// The arrays and the OME images in a group, and in those below it.
void list_images(const Store& store, const Node& group, std::vector<NamedArray>& images) {
  if (std::ranges::count(group.folder, '/') > kDeepestNesting) return;
  for (const std::string& name : store.folders_in(group.folder)) {
    const std::optional<Node> node = load_node(store, group.folder + name + '/');
    if (!node) continue;
    if (node->array.is_null() && ome_levels(node->attributes).empty()) {
      list_images(store, *node, images);
    } else {
      images.push_back(named_array(*node, node->folder));
    }
  }
}

/// An array, and the image that it is a level of, if any.
struct Choice {
  Node array;
  std::optional<Node> image = {};
  std::size_t level = 0;
};

Choice with_its_image(const Store& store, const Node& array) {
  for (std::string folder = array.folder; !folder.empty();) {
    folder.resize(folder.rfind('/', folder.size() - 2) + 1);
    const std::optional<Node> group = load_node(store, folder);
    const std::vector<std::string> levels = group ? ome_levels(group->attributes) : std::vector<std::string>();
    for (std::size_t level = 0; level < levels.size(); ++level) {
      if (folder_below(folder, levels[level]) == array.folder) return {array, group, level};
    }
  }
  return {array};
}

Choice choose_array(const Store& store, const ReadOptions& options, Contents& contents) {
  const std::optional<Node> root = load_node(store, "");
  if (!root) throw Error("it has no Zarr metadata");
  if (!root->array.is_null()) {
    if (!options.part.empty() && options.part != "0")
      throw UsageError("it is a single array, and has no part {}", excerpt(options.part));
    return {*root};
  }
  const std::vector<std::string> levels = ome_levels(root->attributes);
  std::vector<NamedArray> parts;
  if (options.takes_first && options.part.empty()) {
    for (const std::string& path : levels)
      parts.push_back(named_array(load_level(store, *root, path), std::to_string(parts.size())));
    list_parts(contents, parts, "0");
  }
  const i64 level = options.part.empty() ? 0 : parse_integer(options.part).value_or(-1);
  if (level >= 0 && level < std::ssize(levels))
    return {load_level(store, *root, levels[level]), root, static_cast<std::size_t>(level)};

  std::optional<Node> node = load_node(store, folder_below("", options.part));
  if (!node || (node->array.is_null() && ome_levels(node->attributes).empty())) {
    list_images(store, node.value_or(*root), parts);
    if (!node) fail_to_find_part(parts, options);
    const std::string name = sole_array(parts, "arrays", options).name;
    list_parts(contents, parts, name);
    node = load_node(store, name + '/').value();
  }
  if (!node->array.is_null()) return with_its_image(store, *node);
  return {load_level(store, *node, ome_levels(node->attributes).front()), node};
}

std::string choose_letters(const Choice& choice, const std::vector<i64>& lengths, const ReadOptions& options) {
  if (!options.axes.empty()) {
    require_axes(options.axes, lengths);
    return options.axes;
  }
  const Json names =
      choice.array.array.value("dimension_names", choice.array.attributes.value("_ARRAY_DIMENSIONS", Json()));
  std::string letters =
      choice.image ? ome_axes(choice.image->attributes, lengths.size()) : named_axes(names, lengths.size());
  if (letters.empty()) return implied_numpy_axes(lengths, options.warn);
  if (!fit_axes(letters, lengths))
    throw Error("its axes do not name time, channels and space in its shape {}. Name them with --axes",
                lengths_text(lengths));
  return letters;
}

Decoder open_zarr(const Source& source, const ReadOptions& options) try {
  const std::shared_ptr<const Store> store = open_store(source, options.max_memory);
  Contents contents;
  const Choice choice = choose_array(*store, options, contents);
  ChunkedArray array = with_stored_chunks(store, choice.array.folder, parse_array(choice.array.array));
  array.letters = choose_letters(choice, array.lengths, options);
  Decoder decoder = dense_array(array.lengths, array.letters, array.dtype).decoder();
  contents.frames = decoder.contents.frames;
  decoder.contents = contents;
  if (choice.image) read_ome(choice.image->attributes, choice.level, array.letters, decoder.frames(), decoder.info);
  set_chunked_array(decoder, std::move(array));
  return decoder;
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  throw Error("its metadata is damaged:{}", cause.substr(cause.find(']') + 1));
}

}  // namespace
}  // namespace zarr

// A folder has no bytes to know it by, and NPZ's reader hands on an archive.
const ReadCodec kZarrReader = {.recognises = [](std::string_view) { return false; },
                               .open = zarr::open_zarr,
                               .takes_part = true,
                               .takes_axes = true};

}  // namespace sumac::io
