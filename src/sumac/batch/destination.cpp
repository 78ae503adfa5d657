#include "sumac/batch/destination.hpp"

#include <unistd.h>

#include <filesystem>

#include "sumac/batch/listing.hpp"

namespace sumac::batch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStem = "{stem}";

bool is_template(const std::string& path) { return path.find(kStem) != std::string::npos; }

/// The stem's folders go before the first part of the path that holds {stem}.
std::string fill_template(const std::string& path, std::string_view stem) {
  const std::size_t name_start = stem.rfind('/') + 1;
  std::size_t copied = path.rfind('/', path.find(kStem)) + 1;
  std::string filled = path.substr(0, copied).append(stem.substr(0, name_start));
  for (std::size_t at = 0; (at = path.find(kStem, copied)) != std::string::npos; copied = at + kStem.size())
    filled.append(path, copied, at - copied).append(stem.substr(name_start));
  return filled.append(path, copied);
}

std::string_view extension_for(const io::Format* format) {
  if (format == nullptr) return "txt";
  if (format->is_store()) return "zarr";
  return format == &io::format_named("imagej") ? "tif" : format->extensions.front();
}

std::string slot_for(io::Each each) { return fmt::format("{{{}}}", word_for(each)); }

/// A shell completes a store's name with a slash.
std::string without_stores_slash(const std::string& path) {
  return path.ends_with(".zarr/") ? path.substr(0, path.size() - 1) : path;
}

bool names_folder(const std::string& path) {
  return !path.ends_with(".zarr") && (path.ends_with('/') || is_folder(path));
}

}  // namespace

Destination::Destination(const OutputRequest& request, bool has_files, io::Each each)
    : path_(without_stores_slash(request.path)), format_(request.format), has_files_(has_files), each_(each) {
  const bool has_extension = fs::path(path_).has_extension();
  if (each != io::Each::Nothing) {
    const std::string slot = slot_for(each);
    per_member_ = path_.find(slot) != std::string::npos;
    if (path_.find(slot_for(each == io::Each::Frame ? io::Each::Slice : io::Each::Frame)) != std::string::npos)
      throw UsageError("{}: that placeholder does not go with this --each; write {}", path_, slot);
  }
  if (has_files && path_ != "-" && !is_template(path_)) {
    const bool folder = names_folder(path_) || (!has_extension && !path_exists(path_));
    if (folder && !path_.ends_with('/')) path_ += '/';
  }
  per_file_ = path_.ends_with('/') || is_template(path_);
  if (has_files && per_member_ && !per_file_)
    throw UsageError("{}: the files of a batch would share this name; add {{stem}}", path_);
  std::error_code missing;
  stream_ = path_ == "-" || path_ == "/dev/stdout" || fs::is_other(path_, missing);
  const bool named_by_extension = !path_.ends_with('/') && (has_extension || !stream_);
  if (format_ == nullptr && named_by_extension && !request.plain_text) format_ = &io::format_of_output(path_);
}

std::optional<std::string> Destination::folder_of(const std::string& path) {
  if (is_template(path)) return path.substr(0, path.rfind('/', path.find(kStem)) + 1);
  if (names_folder(without_stores_slash(path))) return path;
  return std::nullopt;
}

bool Destination::joins_images() const { return each_ != io::Each::Nothing && !per_member_ && !sends_pictures(); }

bool Destination::is_terminal() const { return path_ == "-" && isatty(STDOUT_FILENO) != 0; }

const io::Format* Destination::format_for(Kind kind) const {
  if (kind == Kind::Text) return nullptr;
  if (kind == Kind::Image && stream_) {
    const bool frames = format_ == nullptr || (has_files_ && format_ == &io::format_named("nrrd"));
    return frames ? nullptr : format_;
  }
  if (format_ != nullptr) return format_;
  if (kind == Kind::Numbers && !has_files_ && each_ == io::Each::Nothing) return nullptr;
  return &io::format_named(kind == Kind::Image ? "tif" : "csv");
}

void Destination::require_room_for(Kind kind) const {
  const io::Format* format = format_for(kind);
  if (format == nullptr) return;
  const std::string name = path_ == "-" ? "stdout" : path_;
  if (kind != Kind::Image && !format->writes_lists())
    throw UsageError("{}: {} cannot hold a list; write CSV, TSV, JSON Lines or NPY", name, format->title);
  if (kind != Kind::Image) return;
  if (format->is_store() && stream_)
    throw UsageError("{}: Zarr is a folder, so it cannot go through a pipe; give -o a name", name);
  if (joins_images() && !format->holds_volumes()) {
    throw UsageError("{}: {} holds one {}; give -o a name with {}, or write tif, nii, zarr or nrrd", name,
                     format->title, word_for(each_), slot_for(each_));
  }
  if (has_files_ && !per_file_ && !sends_pictures()) {
    throw UsageError(
        "{}: a batch's images cannot share one {} file; give -o a folder/ or a name with {{stem}}, or "
        "make one volume of the inputs with --stack",
        name, format->title);
  }
}

std::string Destination::path_for(std::string_view stem, Kind kind, i64 member) const {
  std::string path = path_;
  const std::string slot = slot_for(each_);
  for (std::size_t at = 0; per_member_ && (at = path.find(slot)) != std::string::npos;)
    path.replace(at, slot.size(), std::to_string(member));
  if (!path.ends_with('/')) return is_template(path) ? fill_template(path, stem) : path;
  const io::Format* format = format_for(kind);
  const std::string folder = is_template(path) ? fill_template(path, stem) : path;
  std::string_view name = is_template(path_) ? stem.substr(stem.rfind('/') + 1) : stem;
  const std::string_view extension = extension_for(format);
  // The stem of x.ome.tif is x.ome.
  if (extension.starts_with("ome.") && name.ends_with(".ome")) name.remove_suffix(4);
  return fmt::format("{}{}.{}", folder, name, extension);
}

bool is_text(const io::Format& format) { return format.writes_lists() && &format != &io::format_named("npy"); }

}  // namespace sumac::batch
