// What tests need from the machine, and how they say that it is missing.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace sumac::test {

/// Prints the reason once, and makes CTest show this test as skipped unless something in it fails.
void report_skip(const std::string& reason);
bool anything_skipped();

/// CTest's status for a program that skipped something.
inline constexpr int kSkipped = 77;

/// Whether SUMAC_TEST_BACKEND is unset or names this one.
bool is_backend_wanted(const std::string& name);

/// Reports a skip, and ends the program if only the GPU was wanted. With SUMAC_REQUIRE_GPU=1 it throws instead.
void report_missing_gpu(const std::string& reason);

/// The folder of public sample files that SUMAC_CORPUS names. Without one, reports a skip.
std::optional<std::filesystem::path> corpus();
/// The same for the FITS, NIfTI, Zarr and HDF5 files that SUMAC_SCIENCE names.
std::optional<std::filesystem::path> science_corpus();

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// An empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace sumac::test
