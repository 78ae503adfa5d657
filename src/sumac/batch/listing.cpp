#include "sumac/batch/listing.hpp"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <numeric>

#include "sumac/core/natural_order.hpp"
#include "sumac/io/text.hpp"

namespace sumac::batch {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

bool is_glob(const std::string& path) { return path.find_first_of("*?[") != std::string::npos && !path_exists(path); }

std::vector<std::string> matches_of(const std::string& pattern) {
  glob_t matches{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  return {matches.gl_pathv, matches.gl_pathv + matches.gl_pathc};
}

/// A FIFO or a device might never end, so it is taken only where it is named.
class Lister {
 public:
  Lister(bool recursive, const std::vector<std::string>& outputs) : recursive_(recursive), outputs_(outputs) {}

  void add_argument(const std::string& path) {
    if (is_glob(path))
      add_glob(path);
    else
      add_path(path);
  }

  /// One path a line, or paths that end in NUL, as `find -print0` writes them.
  void add_list(const std::string& list) {
    const io::Source source = io::load_source(list);
    const std::string_view text = io::without_byte_order_mark(source.text());
    const std::string_view separators = text.find('\0') == std::string_view::npos ? "\r\n"sv : "\0"sv;
    for (const std::string_view path : io::words(text, separators)) add_path(std::string(path == "-" ? "./-" : path));
    if (files_.empty()) throw Error("{}: it lists no files; give one path a line", source.name);
  }

  std::vector<ListedFile> sorted() && {
    std::ranges::sort(files_, natural_less, &ListedFile::path);
    return std::move(files_);
  }

 private:
  void add_path(const std::string& path) {
    if (!is_folder(path)) {
      files_.emplace_back(path);
      return;
    }
    const std::size_t before = files_.size();
    const std::string root = path.ends_with('/') ? path : path + '/';
    add_folder(root, root.size());
    if (files_.size() == before) {
      throw Error("{}: it holds no images that sumac reads; text grids need a quoted glob{}", path,
                  recursive_ ? "" : ", and subfolders --recursive");
    }
  }

  void add_folder(const fs::path& folder, std::size_t root_length) {
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    if (error) throw Error("{}: cannot list it: {}", folder.string(), error.message());
    for (const fs::directory_entry& entry : entries) {
      if (!entry.is_directory(error) || io::is_store(entry.path())) {
        if (io::is_batch_input(entry.path()) && !entry.is_other(error))
          files_.emplace_back(entry.path().string(), root_length);
      } else if (should_enter(entry)) {
        add_folder(entry.path(), root_length);
      }
    }
  }

  bool should_enter(const fs::directory_entry& folder) const {
    if (!recursive_ || folder.is_symlink() || folder.path().filename().native().starts_with('.')) return false;
    return std::ranges::none_of(outputs_, [&](const std::string& output) {
      std::error_code missing;
      return fs::equivalent(folder.path(), output, missing);
    });
  }

  void add_glob(const std::string& pattern) {
    const std::size_t before = files_.size();
    for (const std::string& match : matches_of(pattern)) {
      std::error_code unreachable;
      const fs::file_status status = fs::status(match, unreachable);
      if (!fs::is_other(status) && (recursive_ || !is_folder(match))) add_path(match);
    }
    if (files_.size() == before) throw Error("{}: no file matches this pattern", pattern);
  }

  bool recursive_;
  const std::vector<std::string>& outputs_;
  std::vector<ListedFile> files_;
};

}  // namespace

ListedFile::ListedFile(std::string file, std::size_t root_length) : path(std::move(file)) {
  // A shell completes a store's name with a slash.
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  mirrored_from = std::min(root_length, path.rfind('/') + 1);
}

ListedFile ListedFile::mirroring(std::string file, i64 folders) {
  ListedFile listed(std::move(file));
  for (std::size_t& start = listed.mirrored_from; folders > 0 && start > 0; --folders) {
    const std::string_view above = std::string_view(listed.path).substr(0, start - 1);
    const std::string_view folder = above.substr(above.rfind('/') + 1);
    if (folder.empty() || folder == "." || folder == "..") break;
    start -= folder.size() + 1;
  }
  return listed;
}

std::string_view ListedFile::stem() const {
  return std::string_view(path).substr(0, path.size() - io::extension_length(path)).substr(mirrored_from);
}

bool is_collection(const Input& input) {
  if (input.paths.size() != 1 || !input.files_from.empty()) return true;
  return is_folder(input.paths.front()) || is_glob(input.paths.front());
}

std::vector<ListedFile> list_files(const Input& input, bool recursive, const std::vector<std::string>& outputs) {
  Lister lister(recursive, outputs);
  if (!input.files_from.empty()) lister.add_list(input.files_from);
  for (const std::string& path : input.paths) lister.add_argument(path);
  return std::move(lister).sorted();
}

void require_distinct_stems(const std::vector<ListedFile>& files, std::string_view consequence) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(files[i].stem(), i); });
  const auto twin = std::ranges::adjacent_find(order, {}, [&](std::size_t i) { return files[i].stem(); });
  if (twin == order.end()) return;
  throw Error("{} and {} have the same stem, so {}; rename one, or choose the files with a quoted glob",
              files[twin[0]].path, files[twin[1]].path, consequence);
}

bool path_exists(const std::string& path) {
  std::error_code unreachable;
  return fs::exists(fs::symlink_status(path, unreachable));
}

bool finds_files(const std::string& path) { return path_exists(path) || (is_glob(path) && !matches_of(path).empty()); }

bool is_folder(const std::string& path) {
  std::error_code unreachable;
  return path != "-" && fs::is_directory(path, unreachable) && !io::is_store(path);
}

}  // namespace sumac::batch
