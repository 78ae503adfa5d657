// From the paths that the user gave to the files that they stand for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sumac/batch/job.hpp"

namespace sumac::batch {

/// Kept small, since a batch holds one for each file from start to end.
struct ListedFile {
  std::string path;
  /// Where the part of the path that outputs mirror begins: below the directory given, else at the file's name.
  std::size_t mirrored_from = 0;

  explicit ListedFile(std::string file, std::size_t root_length = std::string::npos);
  /// The file whose outputs mirror this many of its last folders; fewer, if they would lead out of the output's folder.
  static ListedFile mirroring(std::string file, i64 folders);
  /// What pairs and names it: the mirrored part without its extension.
  std::string_view stem() const;
};

/// Whether an input stands for any number of files, and not for exactly one.
bool is_collection(const Input& input);

/// In natural order. A recursive search leaves out the folders in `outputs`. Throws Error if something matches nothing.
std::vector<ListedFile> list_files(const Input& input, bool recursive, const std::vector<std::string>& outputs);

/// Throws Error if two files have one stem. `consequence` says why that matters.
void require_distinct_stems(const std::vector<ListedFile>& files, std::string_view consequence);

bool path_exists(const std::string& path);
/// Whether it exists, or is a pattern that something matches.
bool finds_files(const std::string& path);
/// A Zarr store is none.
bool is_folder(const std::string& path);

}  // namespace sumac::batch
