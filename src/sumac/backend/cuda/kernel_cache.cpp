#include "sumac/backend/cuda/kernel_cache.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace sumac::cuda {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) { return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes)); }

/// An entry holds the whole key, so two keys with one digest cannot be confused.
std::string entry_of(const std::string& key, std::string_view content) {
  return key + digest(content) + std::string(content);
}

void write_entry(const fs::path& path, const std::string& entry) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const fs::path draft = path.parent_path() / fmt::format(".{}.{:x}", path.filename().string(), std::random_device{}());
  std::ofstream file(draft, std::ios::binary);
  file << entry;
  file.close();
  if (file) fs::rename(draft, path, ignored);
  fs::remove(draft, ignored);
}

}  // namespace

fs::path kernel_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "sumac";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache" / "sumac" : fs::path();
}

std::string cached(const fs::path& folder, const std::string& key, const std::function<std::string()>& make) {
  if (folder.empty()) return make();
  const fs::path path = folder / (digest(key) + ".kernel");
  std::ostringstream found;
  found << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string_view entry = found.view();
  const std::string_view content = entry.substr(std::min(entry.size(), entry_of(key, "").size()));
  if (entry == entry_of(key, content)) return std::string(content);

  std::string made = make();
  write_entry(path, entry_of(key, made));
  return made;
}

}  // namespace sumac::cuda
