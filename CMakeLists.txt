cmake_minimum_required(VERSION 3.21...4.0)
project(sparsepath VERSION 0.2.0 LANGUAGES CXX)

option(SPARSEPATH_BUILD_TESTS "Build the C++ tests (needs doctest)" OFF)
option(SPARSEPATH_BUILD_BENCHMARKS "Build the C++ benchmarks (needs Google Benchmark)" OFF)
option(SPARSEPATH_WERROR "Treat warnings in this project's own targets as errors" OFF)
option(SPARSEPATH_AVX512 "Add an AVX-512 build of the Python extension on x86-64" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Threads REQUIRED)

add_library(sparsepath INTERFACE)
add_library(sparsepath::sparsepath ALIAS sparsepath)
target_include_directories(sparsepath INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>)
# The solvers are compiled as part of the target that links this one. So they get its flags, as
# they must: Eigen code built with different -m flags cannot be linked together.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/cpp/src cpp/src/*.cpp)
set(source_directory share/sparsepath/src)
foreach(source IN LISTS sources)
  target_sources(sparsepath INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/src/${source}>
    $<INSTALL_INTERFACE:${source_directory}/${source}>)
endforeach()
target_compile_definitions(sparsepath INTERFACE SPARSEPATH_COMPILED)
target_compile_features(sparsepath INTERFACE cxx_std_17)
target_link_libraries(sparsepath INTERFACE Eigen3::Eigen Threads::Threads)

# For this project's own targets. GCC 12 reports its own AVX-512 headers as uninitialised.
add_library(sparsepath_warnings INTERFACE)
target_compile_options(sparsepath_warnings INTERFACE -Wall -Wextra
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>
  $<$<BOOL:${SPARSEPATH_WERROR}>:-Werror>)

if(SKBUILD)
  add_subdirectory(cpp/bindings)
  install(DIRECTORY cpp/include DESTINATION sparsepath)
else()
  include(CMakePackageConfigHelpers)
  set(config_directory share/cmake/sparsepath)
  write_basic_package_version_file(sparsepathConfigVersion.cmake
    COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
  install(DIRECTORY cpp/include DESTINATION .)
  install(DIRECTORY cpp/src/ DESTINATION ${source_directory})
  install(TARGETS sparsepath EXPORT sparsepathTargets)
  install(EXPORT sparsepathTargets NAMESPACE sparsepath:: DESTINATION ${config_directory})
  install(FILES cpp/sparsepathConfig.cmake ${PROJECT_BINARY_DIR}/sparsepathConfigVersion.cmake
    DESTINATION ${config_directory})
endif()

if(SPARSEPATH_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(SPARSEPATH_BUILD_BENCHMARKS)
  add_subdirectory(bench/cpp)
endif()
