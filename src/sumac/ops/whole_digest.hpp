// A digest of planes that are few enough to gather first.
#pragma once

#include <cstring>

#include "sumac/ops/product.hpp"

namespace sumac::ops {

using WholeWork = std::function<Result(const std::vector<Buffer>& planes, const std::string& item_name, const Warn&)>;

class WholeDigest final : public Digest {
 public:
  WholeDigest(Shape shape, std::vector<DType> types, WholeWork work, std::string item_name, Warn warn)
      : shape_(shape),
        types_(std::move(types)),
        work_(std::move(work)),
        name_(std::move(item_name)),
        warn_(std::move(warn)) {}

  std::vector<Band> wanted() const override { return {{0, shape_.layers()}}; }
  u64 bytes() const override {
    u64 all = 0;
    for (const DType type : types_) all += shape_.pixels() * size_of(type);
    return all;
  }
  void add(Band layers, std::span<const Buffer> planes) override {
    for (std::size_t i = 0; i < planes.size(); ++i) {
      if (i == planes_.size()) planes_.push_back(Buffer::allocate(shape_.pixels() * size_of(types_[i])));
      std::memcpy(planes_[i].data() + shape_.pixels_in(layers).first * size_of(types_[i]), planes[i].data(),
                  planes[i].size());
    }
  }
  Result finish() override { return work_(planes_, name_, warn_); }

 private:
  Shape shape_;
  std::vector<DType> types_;
  WholeWork work_;
  std::string name_;
  Warn warn_;
  std::vector<Buffer> planes_;
};

inline Digested digest_whole(Kind kind, const std::vector<Value>& values, const WholeWork& work) {
  std::vector<DType> types;
  for (const Value& value : values) types.push_back(value.type());
  return {kind, values, [=, shape = values.front().shape()](const std::string& item_name, const Warn& warn) {
            return std::make_unique<WholeDigest>(shape, types, work, item_name, warn);
          }};
}

inline Digested digest_whole(const Channels& image, Kind kind,
                             const std::function<Result(const Image&, const Warn&)>& work) {
  return digest_whole(
      kind, image.values,
      [=, info = image.info()](const std::vector<Buffer>& planes, const std::string& name, const Warn& warn) {
        Image whole{info, planes};
        whole.info.source = name;
        return work(whole, warn);
      });
}

}  // namespace sumac::ops
