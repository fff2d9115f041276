// Tells which builds of the core this processor can run. Compiled without special flags.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

namespace {

// 0 for the baseline, 1 for x86-64-v3, 2 for x86-64-v4. Tests each feature in CMakeLists.txt's
// flags.
PyObject* level(PyObject* /*module*/, PyObject* /*arguments*/) {
#ifdef __x86_64__
  const bool v3 = __builtin_cpu_supports("sse3") && __builtin_cpu_supports("ssse3") &&
                  __builtin_cpu_supports("sse4.1") && __builtin_cpu_supports("sse4.2") &&
                  __builtin_cpu_supports("popcnt") && __builtin_cpu_supports("avx") &&
                  __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool v4 = v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512vnni");
  return PyLong_FromLong(static_cast<long>(v3) + static_cast<long>(v4));
#else
  return PyLong_FromLong(0);
#endif
}

PyMethodDef methods[] = {{"level", level, METH_NOARGS, nullptr}, {nullptr, nullptr, 0, nullptr}};
PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModuleDef_Init(&definition); }
