// The header of a NRRD, and what it says beyond the array.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

class NrrdHeader {
 public:
  explicit NrrdHeader(std::string_view file);

  /// Fields are named in lower case. Spaces do not count, since the format allows "byte skip" and "byteskip" alike.
  std::string_view get(std::string_view field) const;
  i64 integer_or_zero(std::string_view field) const;
  /// Each "(1,0,0)" of a field, and an empty vector for each "none".
  std::vector<std::vector<f64>> vectors(std::string_view field) const;
  /// Each word or quoted text of a field.
  std::vector<std::string> strings(std::string_view field) const;
  /// Whether the names of the data files fill the rest of the header.
  bool lists_files() const { return get("datafile") == "LIST" || get("datafile").starts_with("LIST "); }

  std::string_view text;
  std::vector<std::string> listed_files;
  /// The lines of KEY:=VALUE.
  std::vector<std::string_view> pairs;

 private:
  void add(std::string_view line);

  std::map<std::string, std::string_view> fields_;
};

/// `letters` says what each axis is, fastest first.
void read_nrrd_geometry(const NrrdHeader& header, std::string_view letters, ImageInfo& info);
void read_nrrd_attributes(const NrrdHeader& header, std::string_view letters, ImageInfo& info);

/// As data_files_of(), for a .nhdr.
std::vector<std::string> nrrd_data_files(const std::filesystem::path& path);

}  // namespace sumac::io
