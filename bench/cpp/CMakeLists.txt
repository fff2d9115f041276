find_package(benchmark REQUIRED)

# One translation unit compiles the headers once.
add_executable(sparsepath_benchmarks kernels.cpp solvers.cpp)
set_target_properties(sparsepath_benchmarks PROPERTIES UNITY_BUILD ON)
target_include_directories(sparsepath_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/tests/cpp)
target_link_libraries(sparsepath_benchmarks PRIVATE
  sparsepath::sparsepath sparsepath_warnings benchmark::benchmark_main)
