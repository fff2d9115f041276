// Leaving the interpreter for a solve, and coming back to it for signals and callbacks.
#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

namespace sparsepath::bindings {

namespace py = pybind11;

// Calls a function of Python's C interface that may wait for the GIL. Before Python 3.14, a daemon
// thread that does so during shutdown is ended by unwinding its stack, which aborts the process at
// the first noexcept frame. C throws nothing else, so we catch that and sleep, as 3.14 does.
template <class Function, class... Arguments>
auto call_c_api(Function function, Arguments... arguments) {
  try {
    return function(arguments...);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

inline py::object call_python(const py::handle& function, const py::object& argument) {
  PyObject* result = call_c_api(PyObject_CallOneArg, function.ptr(), argument.ptr());
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

// pybind11's scoped guards, but safe at shutdown.
class Gil {
 public:
  enum State : bool { kReleased, kHeld };

  explicit Gil(State state) : held_(state == kHeld) { hold(held_); }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() { hold(!held_); }

 private:
  static void hold(bool held) {
    static thread_local PyThreadState* thread = nullptr;
    if (held) return call_c_api(PyEval_RestoreThread, thread);
    thread = PyEval_SaveThread();
  }

  bool held_;
};

// Stops the solves of the threads that watch it. Only the main thread sees Ctrl-C, so this is how
// that reaches the others. One made on a watching thread is cancelled with that thread's.
class Cancellation : public std::enable_shared_from_this<Cancellation> {
 public:
  void watch() { watched_ = shared_from_this(); }
  void cancel() { cancelled_ = true; }

  static void check() {
    for (const Cancellation* each = watched_.get(); each != nullptr; each = each->outer_.get()) {
      if (each->cancelled_) throw std::runtime_error("the solve was cancelled");
    }
  }

 private:
  static inline thread_local std::shared_ptr<const Cancellation> watched_;
  std::shared_ptr<const Cancellation> outer_ = watched_;
  std::atomic<bool> cancelled_{false};
};

}  // namespace sparsepath::bindings
