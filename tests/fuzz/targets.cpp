#include "fuzz/targets.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "fuzz/compressed.hpp"
#include "fuzz/tiff.hpp"
#include "io/helpers.hpp"
#include "io/libraries.hpp"
#include "sumac/io/decoder.hpp"
#include "sumac/lang/expression.hpp"
#include "sumac/plan/plan.hpp"

namespace sumac::test {
namespace {

constexpr u64 kMaxMemory = 1 << 18;

template <class Work>
Verdict verdict_of(const Work& work) {
  try {
    work();
    return Verdict::Read;
  } catch (const Error&) {
    return Verdict::Refused;
  }
}

/// Writing takes the header's names and geometry through more code.
void read_and_write(const io::Source& source, io::ReadOptions options) {
  options.max_memory = kMaxMemory;
  const io::Reader reader = io::open_image(source, options);
  const Image image = reader.read();
  const bool as_promised =
      image.planes.size() == reader.info.channels.size() &&
      std::ranges::all_of(image.planes, [&](const Buffer& plane) { return plane.size() >= reader.info.plane_bytes(); });
  if (!as_promised) throw std::logic_error("the planes are not what the header promised");
  static io::Output nowhere("/dev/null");
  io::write_frame(nowhere, image, {source.name});
}

Verdict read_as(std::string_view bytes, std::initializer_list<std::string_view> titles) {
  const io::Source source = source_of(bytes);
  std::string_view title;
  verdict_of([&] { title = io::format_of_source(source).title; });
  if (std::ranges::count(titles, title) == 0) return Verdict::Foreign;
  const Verdict verdict = verdict_of([&] { read_and_write(source, {}); });
  if (verdict == Verdict::Read) {
    verdict_of(
        [&] { read_and_write(source, {.channels = "0", .nodata = "1", .crop = io::Box{{1, 0, 0}, {1, 1, 1}, true}}); });
  }
  return verdict;
}

/// As the frames or pictures of a batch.
void split_as_stream(std::string_view bytes) {
  static const int stream = memfd_create("stream", 0);
  if (ftruncate(stream, 0) != 0 || pwrite(stream, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw std::runtime_error("no stream");
  lseek(stream, 0, SEEK_SET);
  verdict_of([] {
    io::InputStream frames(stream, kMaxMemory);
    while (frames.next()) {
    }
  });
}

Verdict read_nrrd(std::string_view bytes) {
  split_as_stream(bytes);
  return read_as(bytes, {"NRRD"});
}

Verdict read_pnm(std::string_view bytes) {
  split_as_stream(bytes);
  return read_as(bytes, {"PGM", "PFM"});
}

/// The writer makes a header of the one that was read. Compressed tiles are CFITSIO's to parse.
Verdict read_and_rewrite(std::string_view bytes, std::string_view title, std::string_view format) {
  if (bytes.find("ZIMAGE") != std::string_view::npos) return Verdict::Foreign;
  const Verdict verdict = read_as(bytes, {title});
  if (verdict != Verdict::Foreign)
    verdict_of([&] {
      encoded(decoded(bytes, {.crop = io::Box{{1, 0, 0}, {1, 1}}, .frame = 0, .max_memory = kMaxMemory}), format);
    });
  return verdict;
}

/// Form feeds separate a group's attributes, the metadata of its array "0", and that array's first chunk.
Verdict read_zarr(std::string_view bytes) {
  static const ScratchFolder store;
  std::filesystem::create_directories(store / "0");
  const auto take = [&] {
    const std::string_view part = bytes.substr(0, bytes.find('\f'));
    bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
    return part;
  };
  write_file(store / ".zgroup", "{}");
  write_file(store / ".zattrs", take());
  const std::string_view array = take();
  std::filesystem::remove(store / "0/zarr.json");
  write_file(store / (array.find("node_type") == std::string_view::npos ? "0/.zarray" : "0/zarr.json"), array);
  for (const char* key : {"0/0.0", "0/c.0.0"}) write_file(store / key, bytes);
  return verdict_of([] {
    const io::Reader reader = io::open_image(store.path(), {.takes_first = true, .max_memory = kMaxMemory});
    constexpr i64 kMostPixels = 1 << 10;
    if (reader.info.shape.pixels() <= kMostPixels && reader.working_bytes <= 64 * kMaxMemory) reader.read();
  });
}

Verdict read_grid(std::string_view bytes) {
  verdict_of([&] { io::read_boxes(source_of(bytes)); });
  return read_as(bytes, {"TXT"});
}

Verdict read_tiff(std::string_view bytes) {
  const Verdict verdict = read_as(bytes, {"TIFF"});
  for (const io::ReadOptions& options : {io::ReadOptions{.max_memory = kMaxMemory},
                                         {.part = "1", .nodata = "none", .raw = true, .max_memory = kMaxMemory}}) {
    if (verdict == Verdict::Read) verdict_of([&] { require_tiff_round_trips(decoded(bytes, options)); });
  }
  return verdict;
}

using LibraryReader = std::optional<Image> (*)(std::string_view);

/// The library must agree wherever sumac has code of its own: in reading PNG, and in writing either format.
Verdict read_beside(LibraryReader read_with_library, const std::string& file, std::string_view format) {
  if (!io::format_named(format).reader->recognises(file)) return Verdict::Foreign;
  return verdict_of([&] {
    const Image image = decoded(file, {.max_memory = kMaxMemory});
    const auto require_same = [&](std::string_view bytes, const char* complaint) {
      const std::optional<Image> theirs = read_with_library(bytes);
      if (theirs && !same_channels(image, *theirs)) throw std::logic_error(complaint);
      return theirs.has_value();
    };
    require_same(file, "the library reads other samples");
    const auto compression = static_cast<io::Compression>(file.size() % 3);
    if (!require_same(encoded(image, format, compression), "other samples were written"))
      throw std::logic_error("the library refuses what was written");
  });
}

Verdict build_expression(std::string_view text) {
  return verdict_of([&] {
    const Expression expression{std::string(text)};
    Graph graph;
    Scope scope;
    scope.inputs["a"] = graph.input({"a", {5, 4, 3}, DType::U8, {"R", "G", "diffuse.R"}, {}, {}});
    scope.inputs["b"] = graph.input({"b", {5, 4}, DType::F32, {"Y"}, {}, {}});
    scope.constants["k"] = 2.5;
    make_plan(graph, expression.build(graph, scope).values);
  });
}

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr std::array<FuzzTarget, 14> kTargets = {{
      {"npy", [](std::string_view bytes) { return read_as(bytes, {"NPY"}); }},
      {"nrrd", read_nrrd},
      {"pnm", read_pnm},
      {"pcd", [](std::string_view bytes) { return read_as(bytes, {"PCD"}); }},
      {"png", [](std::string_view bytes) { return read_beside(read_with_libpng, png_from(bytes), "png"); }},
      {"exr", [](std::string_view bytes) { return read_beside(read_with_openexr, exr_from(bytes), "exr"); }},
      {"tiff", read_tiff},
      {"tiff-description", [](std::string_view text) { return read_tiff(tiff_described_by(text)); }},
      {"fits", [](std::string_view bytes) { return read_and_rewrite(bytes, "FITS", "fits"); }},
      {"nifti", [](std::string_view bytes) { return read_and_rewrite(bytes, "NIfTI", "nii"); }},
      {"npz", [](std::string_view bytes) { return read_as(bytes, {"NPZ"}); }},
      {"zarr", read_zarr},
      {"grid", read_grid},
      {"expression", build_expression},
  }};
  return kTargets;
}

}  // namespace sumac::test
