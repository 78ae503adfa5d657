#include "sumac/batch/result_file.hpp"

#include "sumac/io/number_text.hpp"

namespace sumac::batch {
namespace {

std::string bare_numbers(const List& numbers) {
  std::string line;
  for (const Column& column : numbers.columns) line += io::sample_text(column.values.data(), column.dtype, 0) + ' ';
  line.back() = '\n';
  return line;
}

}  // namespace

ResultFile::ResultFile(const Job& job, const std::string& path, const io::Format* format, Kind kind, bool combined,
                       u64 max_memory)
    : output_(path),
      format_(format),
      compression_(job.compression),
      kind_(kind),
      combined_(combined),
      max_memory_(max_memory) {
  if (job.outputs.size() > 1) output_.outlive_reader();
  if (kind != Kind::Image && format != nullptr) list_ = io::open_list(output_, *format, {job.header, combined});
}

void ResultFile::require_fit(const ResultHeader& header, const Item& item) const {
  if (list_) list_->require_fit(std::get<List>(header), item.name);
}

void ResultFile::begin(ResultHeader header, const Item& item) {
  touched_ = true;
  header_ = std::move(header);
  item_name_ = item.name;
  if (const auto* info = std::get_if<ImageInfo>(&header_)) {
    image_ = format_ != nullptr
                 ? io::open_image_writer(output_, *format_, *info, compression_, max_memory_)
                 : io::open_frame_writer(output_, *info, {item_name_, combined_, item.mirrored_folders()}, max_memory_);
  }
}

void ResultFile::write(Band layers, std::span<const Buffer> buffers) {
  if (image_) return image_->write(layers, buffers);
  const auto* columns = std::get_if<List>(&header_);
  if (columns == nullptr) return output_.write(buffers.front().data(), buffers.front().size());
  const List rows = columns->with(buffers);
  list_ ? list_->append(rows, item_name_) : output_.write(bare_numbers(rows));
}

void ResultFile::end() {
  if (image_) std::exchange(image_, nullptr)->finish();
}

void ResultFile::finish(i64 failed_items) {
  if (list_) list_->finish();
  if (kind_ == Kind::Image && combined_) io::write_batch_end(output_, failed_items);
}

}  // namespace sumac::batch
