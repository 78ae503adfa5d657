// Results to files, for the C++ and the Python library. Errors keep their kinds, and the program's flags.
#pragma once

#include "sumac/api/cpp/term.hpp"
#include "sumac/io/writer.hpp"

namespace sumac::v1 {

struct SaveOptions {
  /// If null, the extension gives it.
  const io::Format* format = nullptr;
  /// The type that the user asked for.
  std::optional<DType> dtype = {};
  io::Compression compression = io::Compression::Fast;
  std::optional<sumac::Shape> chunks = {};
  bool header = true;
};

void write_image(const Expression& image, const std::filesystem::path& path, const SaveOptions& options,
                 const Warn& on_warning);
void write_list(const List& list, const std::filesystem::path& path, const SaveOptions& options);

}  // namespace sumac::v1
