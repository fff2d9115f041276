find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

python_add_library(_cpu MODULE WITH_SOABI cpu.cpp)
install(TARGETS _cpu DESTINATION sparsepath)

# Each instruction set gets a library of its own: Eigen code built with different flags must never
# be linked together. cpu.cpp tests every feature that these flags enable.
file(GLOB bindings CONFIGURE_DEPENDS *.cpp)
list(FILTER bindings EXCLUDE REGEX "/cpu.cpp$")
function(add_core name)
  pybind11_add_module(${name} NO_EXTRAS ${bindings})
  target_link_libraries(${name} PRIVATE sparsepath::sparsepath sparsepath_warnings)
  target_compile_definitions(${name} PRIVATE SPARSEPATH_MODULE=${name} EIGEN_MPL2_ONLY)
  target_compile_options(${name} PRIVATE -ffp-contract=fast -fno-math-errno ${ARGN})
  install(TARGETS ${name} DESTINATION sparsepath)
endfunction()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" SPARSEPATH_X86_64)
if(SPARSEPATH_X86_64)
  if(SPARSEPATH_AVX512)
    add_core(_sparsepath_v4 -mavx2 -mfma -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512vnni)
  endif()
  add_core(_sparsepath_v3 -mavx2 -mfma)
endif()
add_core(_sparsepath_baseline)
