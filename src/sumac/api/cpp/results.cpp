// The functions that take data in, and those that do the work and hand data out.
#include <algorithm>

#include "sumac/api/cpp/work.hpp"
#include "sumac/batch/delivery.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/io/reader.hpp"
#include "sumac/io/writer.hpp"
#include "sumac/lang/expression.hpp"

namespace sumac::v1 {
namespace {

Image image_of(sumac::Image image, Device device, Term::Owner owner) {
  const bool wide = size_of(image.info.type_in_file()) > 1;
  return Term::make_image(std::move(image), device, owner, wide);
}

Buffer borrowed(const void* memory, std::size_t bytes) {
  return {{const_cast<void*>(memory), [](void*) {}}, bytes};
}

/// The graph of one call of mask() or split().
class ListWork {
 public:
  Channels add(const Expression& expression) {
    return scope_.inputs[std::to_string(scope_.inputs.size())] = work_.add(expression);
  }

  std::vector<sumac::Emit> add(const std::vector<Emit>& emits) {
    std::vector<sumac::Emit> added;
    added.reserve(emits.size());
    for (const auto& [name, value] : emits) added.push_back({name, add(value)});
    return added;
  }

  sumac::Shape extent() const {
    if (const auto shape = scope_.extent()) return *shape;
    throw UsageError("a list needs an image, but only numbers were given");
  }

  std::vector<List> run(const std::vector<Columns>& wanted) const {
    const batch::Delivery delivery = batch::deliver_lists(wanted);
    std::vector<List> lists;
    for (const ops::Result& result :
         delivery.assemble({work_.run(delivery.values, work_.default_device(), Device::cpu()), "", warn})) {
      List& list = lists.emplace_back();
      for (const auto& [name, type, values] : std::get<sumac::List>(result).columns)
        list.columns.push_back(array_of(name, type, values));
    }
    return lists;
  }

 private:
  Work work_;
  Scope scope_;
};

}  // namespace

Image load(const std::filesystem::path& path) {
  sumac::Image image = io::open_image(path, {.warn = warn}).read();
  // A plane may be a view of the mapped file, or of its detached data, and would change with it.
  for (Buffer& plane : image.planes) plane = copy_of(plane, Device::cpu());
  return image_of(std::move(image), Device::cpu(), Term::Owner::Library);
}

Image wrap(const void* samples, Type type, Shape shape, Device device, bool writable) {
  const std::array sides{shape.width, shape.height, shape.depth, shape.channels};
  f64 count = 1;
  for (const i64 side : sides) count *= static_cast<f64>(std::max<i64>(side, 0));
  if (count < 1 || count > kExactInF64) {
    throw UsageError("cannot wrap {}x{}x{} pixels of {} channels: there must be from 1 to 2^53 samples", sides[0],
                     sides[1], sides[2], sides[3]);
  }
  if (samples == nullptr || reinterpret_cast<std::uintptr_t>(samples) % size_of(inner(type)) != 0)
    throw UsageError("cannot wrap {}: it is null, or not aligned for {}", samples, name_of(inner(type)));

  const ImageInfo info{fmt::format("the memory at {}", samples),
                       {shape.width, shape.height, shape.depth},
                       inner(type),
                       picture_channel_names(shape.channels),
                       {},
                       {}};
  const Buffer memory = borrowed(samples, info.plane_bytes() * shape.channels);
  require_on(device, memory);
  sumac::Image image{info, {}};
  for (std::size_t at = 0; at < memory.size(); at += info.plane_bytes())
    image.planes.push_back(memory.slice(at, info.plane_bytes()));
  return image_of(std::move(image), device, writable ? Term::Owner::CallerWhoAllowsWrites : Term::Owner::Caller);
}

Image evaluate(const Expression& expression, std::optional<Device> device) {
  Work work;
  const Channels image = as_image(work.add(expression));
  const Device home = device.value_or(work.default_device());
  return Term::make_image({image.info(), work.run(image.values, home, home)}, home, Term::Owner::Library,
                          Term::of(expression).wide_input);
}

void evaluate_into(const Expression& expression, const Image& output) {
  const Term& target = Term::of(output);
  const ImageInfo& info = target.image.info;
  if (target.owner != Term::Owner::CallerWhoAllowsWrites)
    throw UsageError("{} cannot be written; the output must wrap a pointer that is not const", info.source);
  Work work;
  Channels image = work.add(expression);
  if (image.is_number()) image = spread(image, info.shape);
  if (image.shape() != info.shape || image.size() != info.channels.size()) {
    throw UsageError("the result is {} with {} channels, but {} is {} with {}", to_string(image.shape()), image.size(),
                     info.source, to_string(info.shape), info.channels.size());
  }
  work.run_into(narrow(image, info.dtype, Narrowing::Requested).values, target);
}

void save(const Expression& image, const std::filesystem::path& path) {
  const io::Format& format = io::format_of_output(path);
  Work work;
  Channels stored = as_image(work.add(image));
  const DType type = io::stored_type(format, stored.info(), {.wide_input = Term::of(image).wide_input});
  stored = narrow(stored, type, Narrowing::Imposed);
  io::Output output(path);
  io::write_image(output, format, {stored.info(), work.run(stored.values, work.default_device(), Device::cpu())});
  output.commit();
}

void save(const List& list, const std::filesystem::path& path) {
  if (list.columns.empty()) throw UsageError("{}: the list has no columns", path.native());
  sumac::List rows{static_cast<i64>(list.rows()), {}};
  for (const auto& [name, type, size, data] : list.columns) {
    if (size != list.rows()) throw UsageError("{}: column '{}' differs in length from the first", path.native(), name);
    rows.columns.push_back({name, inner(type), borrowed(data.get(), size * size_of(inner(type)))});
  }
  const io::Format& format = io::format_of_output(path);
  io::Output output(path);
  const auto writer = io::open_list(output, format);
  writer->append(rows);
  writer->finish();
  output.commit();
}

List mask(const Expression& predicate, const std::vector<Emit>& emits) {
  ListWork work;
  const Channels holds = work.add(predicate);
  const std::vector<sumac::Emit> columns = work.add(emits);
  return work.run({sumac::mask(holds, work.extent(), columns)}).front();
}

Split split(const Expression& key, const Expression& value, const SplitOptions& options) {
  if (options.op == Op::Sum) throw UsageError("split picks by Op::Min or Op::Max");
  ListWork work;
  const sumac::SplitOptions picking{work.add(key), work.add(value), options.op == Op::Max,
                                    options.where ? std::optional(work.add(*options.where)) : std::nullopt,
                                    work.add(options.emits)};
  const auto [extremes, rest] = sumac::split(picking, work.extent());
  const std::vector<List> lists = options.rest ? work.run({extremes, rest}) : work.run({extremes});
  return {lists.front(), options.rest ? lists.back() : List()};
}

}  // namespace sumac::v1
