#include "sumac/ops/whole_digest.hpp"

#include <algorithm>
#include <cstring>

namespace sumac::ops {
namespace {

class WholeDigest final : public Digest {
 public:
  WholeDigest(Shape shape, std::vector<DType> types, WholeWork work, std::string item_name)
      : shape_(shape), types_(std::move(types)), work_(std::move(work)), item_name_(std::move(item_name)) {}

  std::vector<Band> wanted() const override {
    if (types_.empty()) return {};
    return {{0, shape_.layers()}};
  }

  u64 bytes() const override {
    u64 all = 0;
    for (const DType type : types_) all += shape_.pixels() * size_of(type);
    return all;
  }

  void add(Band layers, std::span<const Buffer> planes) override {
    const Band pixels = shape_.pixels_in(layers);
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const std::size_t size = size_of(types_[i]);
      if (i == planes_.size()) planes_.push_back(Buffer::allocate(shape_.pixels() * size));
      std::memcpy(planes_[i].data() + pixels.first * size, planes[i].data(), pixels.count * size);
    }
  }

  Result finish() override { return work_(planes_, item_name_); }

 private:
  Shape shape_;
  std::vector<DType> types_;
  WholeWork work_;
  std::string item_name_;
  std::vector<Buffer> planes_;
};

}  // namespace

Digested digest_whole(Kind kind, const std::vector<Value>& values, WholeWork work) {
  std::vector<DType> types(values.size());
  std::ranges::transform(values, types.begin(), &Value::type);
  const Shape shape = values.empty() ? Shape() : values.front().shape();
  return {kind, values, [shape, types, work = std::move(work)](const std::string& item_name, const Warn&) {
            return std::make_unique<WholeDigest>(shape, types, work, item_name);
          }};
}

}  // namespace sumac::ops
