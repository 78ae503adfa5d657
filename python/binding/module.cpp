// The module sumac._core: where arrays, errors, warnings and signals cross between Python and C++.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <chrono>

#include "files.hpp"
#include "jobs.hpp"
#include "keywords.hpp"
#include "replay.hpp"
#include "sumac/core/interruption.hpp"
#include "sumac/io/axes.hpp"
#include "work.hpp"

namespace sumac::python {
namespace {

namespace nb = nanobind;
using Exported = nb::ndarray<nb::ro>;
using Path = std::filesystem::path;

// Arrays

nb::dlpack::dtype dlpack_type(DType type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = type == DType::Bool ? Code::Bool
                    : is_float(type)    ? Code::Float
                    : is_signed(type)   ? Code::Int
                                        : Code::UInt;
  return {static_cast<u8>(code), static_cast<u8>(8 * size_of(type)), 1};
}

/// Gives nothing if sumac has no such samples or device.
std::optional<Array> array_of(const std::string& name, nb::handle exported, std::string letters) {
  Exported array;
  if (!nb::try_cast(exported, array, false)) return std::nullopt;
  const auto* const type = std::ranges::find(kAllDTypes, array.dtype(), dlpack_type);
  const int place = array.device_type();
  const bool on_gpu = place == nb::device::cuda::value || place == nb::device::cuda_managed::value;
  const bool on_host = place == nb::device::cpu::value || place == nb::device::cuda_host::value;
  if (type == kAllDTypes.end() || !(on_gpu || on_host)) return std::nullopt;
  return Array(name,
               {array.data(),
                *type,
                on_gpu ? v1::Device::cuda(array.device_id()) : v1::Device::cpu(),
                {array.shape_ptr(), array.ndim()},
                {array.stride_ptr(), array.ndim()},
                std::make_shared<Exported>(array)},
               std::move(letters));
}

nb::ndarray<nb::array_api> new_array(const std::vector<std::size_t>& shape, const std::string& type_name,
                                     std::optional<int> gpu) {
  const DType type = parse_dtype(type_name).value();
  std::size_t bytes = size_of(type);
  for (const std::size_t length : shape) bytes *= length;
  auto memory = std::make_unique<Buffer>(new_memory(bytes, {gpu}));
  void* const samples = memory->data();
  const nb::capsule owner(memory.release(), [](void* kept) noexcept { delete static_cast<Buffer*>(kept); });
  return {samples,
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dlpack_type(type),
          gpu ? nb::device::cuda::value : nb::device::cpu::value,
          gpu.value_or(0)};
}

// Errors, warnings and signals

/// A message may hold a file's name or a piece of the file, and neither need be UTF-8.
nb::str text_of(const std::string& bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

/// Does the work, and raises what it throws. `failure` is for an Error that is neither a mistake nor a device's.
template <class Work>
auto raising(const std::string& function, PyObject* failure, const Work& work) {
  const auto raised = [&](PyObject* kind, const Error& error) {
    PyErr_SetObject(kind, text_of(in_python(error.what(), function)).ptr());
    return nb::python_error();
  };
  try {
    return work();
  } catch (const UsageError& error) {
    throw raised(PyExc_ValueError, error);
  } catch (const MemoryLimitError& error) {
    throw raised(PyExc_MemoryError, error);
  } catch (const OutOfMemoryError& error) {
    throw raised(PyExc_MemoryError, error);
  } catch (const DeviceMemoryError& error) {
    throw raised(PyExc_MemoryError, error);
  } catch (const DeviceError& error) {
    throw raised(PyExc_RuntimeError, error);
  } catch (const Error& error) {
    throw raised(failure, error);
  }
}

/// Runs Python's signal handlers now and then. Only the main thread has them.
class Signals {
 public:
  Signals() : interruptible_(is_main_thread() ? &check_ : nullptr) {}

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPause{50};

  static bool is_main_thread() {
    thread_local const bool is_main = gettid() == getpid();
    return is_main;
  }

  void check() {
    if (Clock::now() < next_) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next_ = Clock::now() + kPause;
  }

  Clock::time_point next_ = Clock::now() + kPause;
  std::function<void()> check_ = [this] { check(); };
  Interruptible interruptible_;
};

/// Calls `work` with a Warn, and lets other Python threads run meanwhile. It adds the warnings to `remarks`.
template <class Work>
void without_gil(const std::string& function, PyObject* failure, nb::list& remarks, const Work& work) {
  std::mutex mutex;
  std::vector<std::string> said;
  raising(function, failure, [&] {
    const nb::gil_scoped_release released;
    const Signals signals;
    work([&](const std::string& remark) {
      const std::scoped_lock lock(mutex);
      said.push_back(remark);
    });
  });
  for (const std::string& remark : said) remarks.append(text_of(in_python(remark, function)));
}

// Jobs

/// A job, and the function whose keywords its messages name.
struct Handle {
  Job::Pointer job;
  std::string function;

  template <class Work>
  auto checked(const Work& work) const {
    return raising(function, PyExc_ValueError, work);
  }
};

/// As Python's side has found it.
struct Where {
  std::optional<int> gpu;
  std::uintptr_t stream;
  bool waits;
  std::string device;
  std::optional<int> threads;

  template <class Work>
  void run(const Handle& handle, nb::list& remarks, const Work& work) const {
    without_gil(handle.function, PyExc_ValueError, remarks, [&](const Warn& warn) {
      const auto [choice, ordinal] = cli::device_named(device, "--device");
      const v1::Device home{gpu};
      const v1::Device chosen = choice == DeviceRequest::Choice::Auto  ? home
                                : choice == DeviceRequest::Choice::Cpu ? v1::Device::cpu()
                                : device == "cuda" && gpu              ? home
                                                                       : v1::Device::cuda(ordinal);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's libraries give a stream as a number.
      const Setting setting{home, chosen, reinterpret_cast<void*>(stream), waits, warn};
      if (!threads) return work(setting);
      tbb::task_arena(std::min(*threads, tbb::this_task_arena::max_concurrency())).execute([&] { work(setting); });
    });
  }
};

/// A job's fill, to be repeated on other arrays of the same layouts.
class Call {
 public:
  /// The last array is the output.
  Call(Handle handle, std::vector<Array> arrays, Where where)
      : handle_(std::move(handle)), arrays_(std::move(arrays)), where_(std::move(where)) {
    nb::list remarks;
    where_.run(handle_, remarks, [&](const Setting& setting) {
      replay_ = Replay::of(*handle_.job, std::span(arrays_).first(arrays_.size() - 1), arrays_.back(), setting);
    });
    for (Array& array : arrays_) array = array.at(0);
  }

  void fill_at(const std::vector<std::uintptr_t>& addresses, std::uintptr_t stream, nb::list remarks) const {
    if (addresses.size() != arrays_.size()) throw std::logic_error("each array needs an address");
    Where where = where_;
    where.stream = stream;
    where.run(handle_, remarks, [&](const Setting& setting) {
      if (replay_ && replay_->suits(addresses)) return replay_->fill(addresses, setting);
      std::vector<Array> arrays;
      arrays.reserve(arrays_.size());
      for (const Array& array : arrays_) arrays.push_back(array.at(addresses[arrays.size()]));
      fill(*handle_.job, std::span(arrays).first(arrays.size() - 1), arrays.back(), setting);
    });
  }

 private:
  Handle handle_;
  std::vector<Array> arrays_;
  Where where_;
  std::optional<Replay> replay_;
};

Shape shape_of(const Triple& sides) { return {sides[0], sides[1], sides[2]}; }

nb::tuple outline_of(const Handle& handle, const std::vector<Array>& inputs) {
  const auto outline = handle.checked([&] { return handle.job->outline(inputs); });
  const i64 images = handle.checked([&] { return images_in(inputs); });
  const ImageInfo& image = outline->image;
  Shape shape = image.shape;
  if (outline->kind != ops::Kind::Image) {
    shape = handle.job->last_stage().scope.size.value_or(shape);
    for (const Array& input : inputs) shape = std::max(shape, input.info().shape);
  }
  const char* const kind = std::array{"image", "lists", "numbers"}.at(static_cast<std::size_t>(outline->kind));
  return nb::make_tuple(kind, nb::make_tuple(shape.width, shape.height, shape.depth, image.channels.size(), images),
                        sumac::name_of(image.dtype).data());
}

std::vector<std::pair<std::string, std::string>> header_of(const Handle& handle, const std::vector<Array>& inputs) {
  const auto outline = handle.checked([&] { return handle.job->outline(inputs); });
  std::vector<std::pair<std::string, std::string>> header;
  for (const Column& column : outline->lists.at(0).columns)
    header.emplace_back(column.name, sumac::name_of(column.dtype));
  return header;
}

void list_into(const Handle& handle, const std::vector<Array>& inputs, bool numbered, const nb::callable& new_column,
               const Where& where, nb::list remarks) {
  const auto ask = [&](std::size_t list, const std::string& name, DType type, i64 rows) {
    const nb::gil_scoped_acquire gil;
    const nb::object column = new_column(list, name, sumac::name_of(type).data(), rows);
    return rows == 0 ? Buffer() : nb::cast<const Array&>(column).memory();
  };
  where.run(handle, remarks, [&](const Setting& setting) { make_lists(*handle.job, inputs, numbered, ask, setting); });
}

void define_job(nb::module_& module) {
  nb::class_<Where>(module, "Where")
      .def(nb::init<std::optional<int>, std::uintptr_t, bool, std::string, std::optional<int>>(), nb::arg().none(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Handle>(module, "Job")
      .def("__init__",
           [](Handle* self, const std::string& command, const std::string& script, const Options& options,
              const std::vector<std::string>& names) {
             Job::Pointer job =
                 raising(command, PyExc_OSError, [&] { return Job::of(command, script, options, names); });
             new (self) Handle{std::move(job), command};
           })
      .def("outline", outline_of)
      .def("header", header_of)
      .def("fill",
           [](const Handle& self, const std::vector<Array>& inputs, const Array& output, const Where& where,
              nb::list remarks) {
             where.run(self, remarks, [&](const Setting& setting) { fill(*self.job, inputs, output, setting); });
           })
      .def("list_into", list_into)
      .def("reach",
           [](const Handle& self, const std::vector<Array>& inputs) {
             return self.checked([&] { return self.job->reach(inputs); });
           })
      .def("on_block",
           [](const Handle& self, const Triple& origin, const std::vector<Triple>& wholes) {
             std::vector<Shape> shapes(wholes.size());
             std::ranges::transform(wholes, shapes.begin(), shape_of);
             return Handle{self.job->on_block(origin, shapes), self.function};
           })
      .def("expressions",
           [](const Handle& self) {
             std::vector<std::pair<std::string, Handle>> found;
             for (const auto& [option, job] : self.job->expressions())
               found.emplace_back(option, Handle{job, self.function});
             return found;
           })
      .def("row_test", [](const Handle& self, const std::vector<std::string>& columns, const Triple& extent) {
        return Handle{self.job->row_test(columns, shape_of(extent)), self.function};
      });
  nb::class_<Call>(module, "Call").def(nb::init<Handle, std::vector<Array>, Where>()).def("fill", &Call::fill_at);
}

void define_files(nb::module_& module) {
  module.def("load", [](const Path& path, const Options& options, nb::list remarks) {
    std::optional<Array> image;
    without_gil("load", PyExc_OSError, remarks, [&](const Warn& warn) { image = load(path, options, warn); });
    return *image;
  });
  module.def("info", [](const Path& path, const Options& options, nb::list remarks) {
    std::string json;
    without_gil("info", PyExc_OSError, remarks, [&](const Warn& warn) { json = info(path, options, warn); });
    return text_of(json);
  });
  module.def("save", [](const Array& image, const Path& path, const Options& options, nb::list remarks) {
    without_gil("save", PyExc_OSError, remarks, [&](const Warn& warn) { save(image, path, options, warn); });
  });
  module.def("save_list", [](const std::vector<std::pair<std::string, Array>>& columns, const Path& path,
                             const Options& options, nb::list remarks) {
    without_gil("save", PyExc_OSError, remarks, [&](const Warn&) { save_list(columns, path, options); });
  });
}

void define_descriptions(nb::module_& module) {
  module.attr("version") = std::string(cli::kAbout.version);
  module.def("describe", [](const std::string& name) {
    const cli::Command& command = cli::command_named(name);
    return nb::make_tuple(std::string(command.script), in_python(command.summary, name),
                          in_python(command.description, name));
  });
  module.def("keywords", [](const std::string& function) {
    constexpr std::array kTakes = {"nothing", "integer",    "number", "numbers", "choice",
                                   "text",    "expression", "file",   "file",    "file"};
    nb::list keywords;
    for (const auto& [name, option] : keywords_of(function)) {
      keywords.append(nb::make_tuple(name, std::string(option->name),
                                     kTakes.at(static_cast<std::size_t>(option->takes)), std::string(option->value),
                                     option->repeatable, in_python(option->help_with_default(), function)));
    }
    return keywords;
  });
  module.def("implied_axes", [](const std::vector<i64>& lengths, nb::list remarks) {
    const auto warn = [&](const std::string& remark) { remarks.append(in_python(remark, "load")); };
    return raising("load", PyExc_ValueError, [&] { return io::implied_numpy_axes(lengths, warn); });
  });
}

void define_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def_prop_ro("letters", &Array::letters)
      .def_prop_ro("lengths", [](const Array& self) { return nb::tuple(nb::cast(self.lengths())); })
      .def_prop_ro("gpu", [](const Array& self) { return self.device().gpu; });
  module.def("array_of", [](const std::string& name, nb::handle exported, const std::string& letters) {
    return raising("load", PyExc_ValueError, [&] { return array_of(name, exported, letters); });
  });
  module.def(
      "new_array",
      [](const std::vector<std::size_t>& shape, const std::string& type, std::optional<int> gpu) {
        return raising("load", PyExc_MemoryError, [&] { return new_array(shape, type, gpu); });
      },
      nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace
}  // namespace sumac::python

NB_MODULE(_core, module) {
  // Jobs are cached, and may outlive the interpreter.
  nanobind::set_leak_warnings(false);
  sumac::python::define_arrays(module);
  sumac::python::define_job(module);
  sumac::python::define_files(module);
  sumac::python::define_descriptions(module);
}
