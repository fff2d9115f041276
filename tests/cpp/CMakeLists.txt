find_package(doctest REQUIRED)

# One translation unit compiles the headers once.
file(GLOB tests CONFIGURE_DEPENDS test_*.cpp)
add_executable(sparsepath_tests main.cpp ${tests})
set_target_properties(sparsepath_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(sparsepath_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(sparsepath_tests PRIVATE sparsepath::sparsepath sparsepath_warnings doctest::doctest)
# main.cpp counts the calls that Eigen (malloc, realloc) and the containers (new, new[]) make.
target_link_options(sparsepath_tests PRIVATE
  "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm,--wrap=_Znam")

add_test(NAME sparsepath_tests COMMAND sparsepath_tests)
