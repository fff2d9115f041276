# A project outside sparsepath. It uses an installed copy, the checkout in SPARSEPATH_SOURCE, or
# nothing but the headers in SPARSEPATH_HEADERS.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(SPARSEPATH_SOURCE)
  add_subdirectory(${SPARSEPATH_SOURCE} sparsepath)
elseif(SPARSEPATH_HEADERS)
  find_package(Eigen3 REQUIRED NO_MODULE)
  add_library(sparsepath::sparsepath INTERFACE IMPORTED)
  target_include_directories(sparsepath::sparsepath INTERFACE ${SPARSEPATH_HEADERS})
  target_compile_features(sparsepath::sparsepath INTERFACE cxx_std_17)
  target_link_libraries(sparsepath::sparsepath INTERFACE Eigen3::Eigen -pthread)
else()
  find_package(sparsepath 0.2 REQUIRED)
endif()

# The program is the C++ block of the manual, so that it is known to work.
file(READ ${CMAKE_CURRENT_SOURCE_DIR}/../../../docs/cpp.md page)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${page}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/main.cpp "${CMAKE_MATCH_1}")

# The second file shows that the headers can be included twice in one program.
add_executable(consumer ${CMAKE_CURRENT_BINARY_DIR}/main.cpp second_unit.cpp)
target_link_libraries(consumer PRIVATE sparsepath::sparsepath)

enable_testing()
add_test(NAME consumer COMMAND consumer)
set_tests_properties(consumer PROPERTIES PASS_REGULAR_EXPRESSION
  "OMP: column 7 = 3, column 42 = -2, \nISS: column 7 enters, column 42 enters, \n")
