#include "sumac/batch/result_file.hpp"

#include <algorithm>
#include <utility>

#include "sumac/io/number_text.hpp"

namespace sumac::batch {
namespace {

std::string bare_numbers(const List& numbers) {
  std::string line;
  for (const Column& column : numbers.columns) line += io::sample_text(column.values.data(), column.dtype, 0) + ' ';
  line.back() = '\n';
  return line;
}

/// All of a file's members, of which this is the first.
ImageInfo joined(ImageInfo info, const SeriesMember& member) {
  info.shape.depth *= member.all.count;
  if (member.each == io::Each::Frame) info.frames = member.all.count;
  // Each slice's table is its own.
  if (member.each == io::Each::Slice && member.all.count > 1) info.table.reset();
  return info;
}

}  // namespace

ResultFile::ResultFile(const Job& job, const Destination& destination, const std::string& path, Settings settings)
    : path_(path),
      format_(destination.format_for(settings.kind)),
      settings_(std::move(settings)),
      joins_(destination.joins_images()) {
  if (format_ != nullptr && format_->is_store()) return;
  output_.emplace(path);
  if (job.outputs.size() > 1) output_->outlive_reader();
  if (settings_.kind != Kind::Image && format_ != nullptr)
    list_ = io::open_list(*output_, *format_, {job.header, settings_.names_files});
}

void ResultFile::require_fit(const ResultHeader& header, const Item& item) const {
  if (list_) list_->require_fit(std::get<List>(header), item.name);
}

void ResultFile::begin(ResultHeader header, const Item& item) {
  touched_ = true;
  header_ = std::move(header);
  item_name_ = item.name;
  const auto* info = std::get_if<ImageInfo>(&header_);
  if (info == nullptr) return;
  const std::optional<SeriesMember> earlier = std::exchange(member_, joins_ ? item.member : std::nullopt);
  if (!member_) return open_image(*info, item);
  if (member_->is_first() ? image_ != nullptr : !image_ || earlier->number + 1 != member_->number) fail_as_incomplete();
  if (member_->is_first()) open_image(joined(*info, *member_), item);
}

void ResultFile::open_image(const ImageInfo& info, const Item& item) {
  if (!output_) {
    image_ = store_ = io::open_zarr_output(path_, *format_, info, settings_.zarr, settings_.max_memory);
  } else if (format_ != nullptr) {
    image_ = io::open_image_writer(*output_, *format_, info, settings_.zarr.compression, settings_.max_memory);
  } else {
    image_ = io::open_frame_writer(*output_, info, {item_name_, settings_.names_files, item.mirrored_folders()},
                                   settings_.max_memory);
  }
}

std::optional<std::vector<Band>> ResultFile::wanted() const {
  return store_ ? std::optional(store_->wanted()) : std::nullopt;
}

void ResultFile::write(Band layers, std::span<const Buffer> buffers) {
  if (image_) return member_ && member_->all.count > 1 ? write_member(layers, buffers) : image_->write(layers, buffers);
  const auto* columns = std::get_if<List>(&header_);
  if (columns == nullptr) return output_->write(buffers.front().data(), buffers.front().size());
  const List rows = columns->with(buffers);
  list_ ? list_->append(rows, item_name_) : output_->write(bare_numbers(rows));
}

void ResultFile::write_member(Band layers, std::span<const Buffer> planes) {
  const ImageInfo& info = std::get<ImageInfo>(header_);
  const i64 first = (member_->number - member_->all.first) * info.shape.depth;
  if (info.shape.is_volume()) return image_->write({first + layers.first, layers.count}, planes);
  if (layers.count == info.shape.height) return image_->write({first, 1}, planes);
  const std::size_t row_bytes = info.plane_bytes() / info.shape.height;
  while (slice_.size() < planes.size()) slice_.push_back(Buffer::allocate(info.plane_bytes()));
  for (std::size_t c = 0; c < planes.size(); ++c)
    std::copy_n(planes[c].data(), layers.count * row_bytes, slice_[c].data() + layers.first * row_bytes);
  if (layers.end() == info.shape.height) image_->write({first, 1}, std::exchange(slice_, {}));
}

void ResultFile::end() {
  if (image_ && (!member_ || member_->is_last())) std::exchange(image_, nullptr)->finish();
}

void ResultFile::fail_as_incomplete() const {
  throw Error("{}: it is not written, since a {} failed", path_ == "-" ? "stdout" : path_, word_for(member_->each));
}

void ResultFile::finish(i64 failed_items) {
  if (image_) fail_as_incomplete();
  if (list_) list_->finish();
  if (settings_.kind == Kind::Image && settings_.names_files && format_ == nullptr)
    io::write_batch_end(*output_, failed_items);
}

i64 ResultFile::commit() {
  // Where every member failed, there is no image.
  if (output_ && (touched_ || settings_.kind != Kind::Image || settings_.names_files)) output_->commit();
  const i64 left = store_ ? store_->commit() : 0;
  if (left > 0 && !settings_.zarr.shard) throw Error("{}: another run replaced it meanwhile; run this again", path_);
  return left;
}

}  // namespace sumac::batch
