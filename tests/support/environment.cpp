#include "support/environment.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>

namespace sumac::test {
namespace {

std::set<std::string>& skip_reasons() {
  static std::set<std::string> reasons;
  return reasons;
}

}  // namespace

void report_skip(const std::string& reason) {
  if (skip_reasons().insert(reason).second) std::printf("SKIPPED: %s\n", reason.c_str());
}

bool anything_skipped() { return !skip_reasons().empty(); }

bool is_backend_wanted(const std::string& name) {
  const char* only = std::getenv("SUMAC_TEST_BACKEND");
  return only == nullptr || name == only;
}

void report_missing_gpu(const std::string& reason) {
  const char* required = std::getenv("SUMAC_REQUIRE_GPU");
  if (required != nullptr && std::string(required) == "1") throw std::runtime_error("SUMAC_REQUIRE_GPU=1: " + reason);
  report_skip("the CUDA cases: " + reason);
  if (!is_backend_wanted("cpu")) std::exit(kSkipped);
}

namespace {

std::optional<std::filesystem::path> folder_named_by(const std::string& variable) {
  const char* folder = std::getenv(variable.c_str());
  if (folder != nullptr && std::filesystem::is_directory(folder)) return std::filesystem::absolute(folder);
  report_skip("the cases on real files: " + variable + " names no folder");
  return std::nullopt;
}

}  // namespace

std::optional<std::filesystem::path> corpus() { return folder_named_by("SUMAC_CORPUS"); }
std::optional<std::filesystem::path> science_corpus() { return folder_named_by("SUMAC_SCIENCE"); }

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "sumac-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace sumac::test
