#pragma once

#include "sumac/ops/product.hpp"

namespace sumac::batch {

using namespace ops;

struct Computed {
  std::vector<Buffer> buffers;
  std::string item_name;
  Warn warn;
};

struct Delivery {
  Kind kind = Kind::Image;
  std::vector<Value> values;
  std::function<std::vector<Result>(const Computed&)> assemble;
};

inline Delivery deliver_through(const Channels& image, Kind kind,
                                std::function<Result(const Image&, const Warn&)> work) {
  return {kind, image.values, [info = image.info(), work = std::move(work)](const Computed& computed) {
            Image finished{info, computed.buffers};
            finished.info.source = computed.item_name;
            return std::vector<Result>{work(finished, computed.warn)};
          }};
}

inline Delivery deliver_image(const Channels& image) {
  return deliver_through(image, Kind::Image, [](const Image& finished, const Warn&) { return finished; });
}

inline Delivery deliver_lists(const std::vector<Columns>& lists) {
  Delivery delivery{Kind::List, {}, {}};
  std::vector<List> blanks;
  for (const Columns& list : lists) {
    List& blank = blanks.emplace_back();
    for (std::size_t i = 0; i < list.values.size(); ++i) {
      blank.columns.push_back({list.names[i], list.values[i].type(), {}});
      delivery.values.push_back(list.values[i]);
    }
  }
  delivery.assemble = [blanks](const Computed& computed) {
    std::vector<Result> results;
    auto buffer = computed.buffers.begin();
    for (List list : blanks) {
      for (Column& column : list.columns) {
        column.values = *buffer++;
        list.rows = static_cast<i64>(column.values.size() / size_of(column.dtype));
      }
      results.emplace_back(std::move(list));
    }
    return results;
  };
  return delivery;
}

inline Delivery deliver_numbers(const Columns& numbers) {
  Delivery delivery = deliver_lists({numbers});
  delivery.kind = Kind::Numbers;
  return delivery;
}

inline Delivery deliver_digested(const Digested& digested) {
  const i64 layers = digested.values.empty() ? 0 : digested.values.front().shape().layers();
  return {digested.kind, digested.values, [layers, start = digested.start](const Computed& computed) {
            const auto digest = start(computed.item_name, computed.warn);
            if (layers > 0) digest->add({0, layers}, computed.buffers);
            return std::vector<Result>{digest->finish()};
          }};
}

}  // namespace sumac::batch
