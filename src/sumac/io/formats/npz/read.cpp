// Reads NumPy's NPZ: a ZIP archive of NPY files.
#include <algorithm>

#include "sumac/io/array.hpp"
#include "sumac/io/formats/npy/npy.hpp"
#include "sumac/io/formats/npy/read.hpp"
#include "sumac/io/formats/zarr/zarr.hpp"
#include "sumac/io/parts.hpp"
#include "sumac/io/text.hpp"
#include "sumac/io/zip.hpp"

namespace sumac::io {
namespace {

constexpr std::string_view kMemberExtension = ".npy";

std::string header_of_member(const Source& archive, const ZipMember& member) {
  constexpr std::size_t kStartBytes = 12;
  constexpr std::size_t kLongestHeader = 1 << 20;
  const Gzipped stored = member.in(archive);
  const auto start = [&](std::size_t count) {
    if (member.is_deflated()) return inflated_start(stored, count);
    return std::string(archive.text().substr(stored.bytes.first, std::min<u64>(count, member.size)));
  };
  std::string header = start(std::min(npy_header_bytes(start(kStartBytes)), kLongestHeader));
  if (!header.starts_with(kNpyMagic)) throw Error("one of its arrays is damaged. Copy or export it again");
  return header;
}

Decoder open_npz(const Source& source, const ReadOptions& options) {
  const auto members = zip_members(source);
  std::vector<NamedArray> arrays;
  bool has_npy = false;
  for (const auto& [name, member] : members) {
    if (is_zarr_node_file(name)) return kZarrReader.open(source, options);
    if (!name.ends_with(kMemberExtension)) continue;
    has_npy = true;
    if (std::vector<i64> lengths = npy_lengths(header_of_member(source, member)); !lengths.empty())
      arrays.push_back({name.substr(0, name.size() - kMemberExtension.size()), std::move(lengths)});
  }
  if (!has_npy)
    throw Error(
        "it is a ZIP archive, as XLSX files are, and neither NPZ nor Zarr. Unpack it, or save one sheet as CSV");
  const std::string name = options.part.empty() ? sole_array(arrays, "arrays", options).name : options.part;
  const auto found = members.find(name + std::string(kMemberExtension));
  if (found == members.end()) fail_to_find_part(arrays, options);

  const ZipMember& member = found->second;
  Array array = npy_array(header_of_member(source, member), options);
  Decoder decoder = array.decoder();
  list_parts(decoder.contents, arrays, name);
  require_bytes(member.size,
                end_of(array.layout.at_frame(decoder.frames() - 1), array.info.shape, array.info.channels.size()));
  const Gzipped stored = member.in(source);
  if (member.is_deflated()) {
    set_gzipped_array(decoder, stored, array.layout, options);
  } else {
    array.layout.offset += stored.bytes.first;
    decoder.start = std::bind_front(decode_stored, source, array.layout);
  }
  return decoder;
}

}  // namespace

const ReadCodec kNpzReader = {
    .recognises = [](std::string_view bytes) { return bytes.starts_with(kZipMemberMark); },
    .open = open_npz,
    .takes_part = true,
    .takes_axes = true,
};

}  // namespace sumac::io
