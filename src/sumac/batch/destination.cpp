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
  return format == &io::format_named("imagej") ? "tif" : format->extensions.front();
}

}  // namespace

Destination::Destination(const OutputRequest& request, bool batch)
    : path_(request.path), format_(request.format), batch_(batch) {
  const bool has_extension = fs::path(path_).has_extension();
  if (batch && path_ != "-" && !is_template(path_)) {
    const bool folder = is_folder(path_) || (!has_extension && !path_exists(path_));
    if (folder && !path_.ends_with('/')) path_ += '/';
  }
  per_item_ = path_.ends_with('/') || is_template(path_);
  std::error_code missing;
  stream_ = path_ == "-" || path_ == "/dev/stdout" || fs::is_other(path_, missing);
  const bool named_by_extension = !path_.ends_with('/') && (has_extension || !stream_);
  if (format_ == nullptr && named_by_extension && !request.plain_text) format_ = &io::format_of_output(path_);
}

std::optional<std::string> Destination::folder_of(const std::string& path) {
  if (is_template(path)) return path.substr(0, path.rfind('/', path.find(kStem)) + 1);
  if (path.ends_with('/') || is_folder(path)) return path;
  return std::nullopt;
}

bool Destination::is_terminal() const { return path_ == "-" && isatty(STDOUT_FILENO) != 0; }

const io::Format* Destination::format_for(Kind kind) const {
  if (kind == Kind::Text) return nullptr;
  if (kind == Kind::Image && stream_) {
    const bool frames = format_ == nullptr || (batch_ && format_ == &io::format_named("nrrd"));
    return frames ? nullptr : format_;
  }
  if (format_ != nullptr) return format_;
  if (kind == Kind::Numbers && !batch_) return nullptr;
  return &io::format_named(kind == Kind::Image ? "tif" : "csv");
}

void Destination::require_room_for(Kind kind) const {
  const io::Format* format = format_for(kind);
  if (format == nullptr) return;
  const std::string name = path_ == "-" ? "stdout" : path_;
  if (kind != Kind::Image && !format->writes_lists())
    throw UsageError("{}: {} cannot hold a list; write CSV, TSV, JSON Lines or NPY", name, format->title);
  if (kind == Kind::Image && batch_ && !per_item_) {
    throw UsageError(
        "{}: a batch's images cannot share one {} file; give -o a folder/ or a name with {{stem}}, or "
        "make one volume of the inputs with --stack",
        name, format->title);
  }
}

std::string Destination::path_for(std::string_view stem, Kind kind) const {
  if (!path_.ends_with('/')) return fill_template(path_, stem);
  const io::Format* format = format_for(kind);
  const std::string folder = is_template(path_) ? fill_template(path_, stem) : path_;
  std::string_view name = is_template(path_) ? stem.substr(stem.rfind('/') + 1) : stem;
  const std::string_view extension = extension_for(format);
  // The stem of x.ome.tif is x.ome.
  if (extension.starts_with("ome.") && name.ends_with(".ome")) name.remove_suffix(4);
  return fmt::format("{}{}.{}", folder, name, extension);
}

bool is_text(const io::Format& format) { return format.writes_lists() && &format != &io::format_named("npy"); }

}  // namespace sumac::batch
