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

Verdict read_nrrd(std::string_view bytes) {
  static const int stream = memfd_create("stream", 0);
  if (ftruncate(stream, 0) != 0 || pwrite(stream, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw std::runtime_error("no stream");
  lseek(stream, 0, SEEK_SET);
  verdict_of([] {
    io::InputStream frames(stream, kMaxMemory);
    while (frames.next()) {
    }
  });
  return read_as(bytes, {"NRRD"});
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
  static constexpr std::array<FuzzTarget, 10> kTargets = {{
      {"npy", [](std::string_view bytes) { return read_as(bytes, {"NPY"}); }},
      {"nrrd", read_nrrd},
      {"pnm", [](std::string_view bytes) { return read_as(bytes, {"PGM", "PFM"}); }},
      {"pcd", [](std::string_view bytes) { return read_as(bytes, {"PCD"}); }},
      {"png", [](std::string_view bytes) { return read_beside(read_with_libpng, png_from(bytes), "png"); }},
      {"exr", [](std::string_view bytes) { return read_beside(read_with_openexr, exr_from(bytes), "exr"); }},
      {"tiff", read_tiff},
      {"tiff-description", [](std::string_view text) { return read_tiff(tiff_described_by(text)); }},
      {"grid", read_grid},
      {"expression", build_expression},
  }};
  return kTargets;
}

}  // namespace sumac::test
