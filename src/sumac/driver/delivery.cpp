#include "sumac/driver/delivery.hpp"

namespace sumac::driver {

Delivery deliver_through(const Channels& image, Kind kind, std::function<Result(const Image&, const Warn&)> work) {
  return {kind, image.values, [info = image.info(), work = std::move(work)](const Computed& computed) {
            Image finished{info, computed.buffers};
            finished.info.source = computed.item_name;
            return std::vector<Result>{work(finished, computed.warn)};
          }};
}

Delivery deliver_image(const Channels& image) {
  return deliver_through(image, Kind::Image, [](const Image& finished, const Warn&) { return finished; });
}

Delivery deliver_lists(const std::vector<Columns>& lists) {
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

Delivery deliver_numbers(const Columns& numbers) {
  Delivery delivery = deliver_lists({numbers});
  delivery.kind = Kind::Numbers;
  return delivery;
}

}  // namespace sumac::driver
