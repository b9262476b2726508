find_package(Catch2 REQUIRED)
add_compile_options(-O0)

if(Catch2_VERSION VERSION_LESS 3)
  add_library(catch_main STATIC support/catch_main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
else()
  add_library(catch_main INTERFACE)
  target_link_libraries(catch_main INTERFACE Catch2::Catch2WithMain)
endif()

fabricgate_precompiled_header(tests_pch)

# Makes the current folder one Catch2 program, NAME_tests.
function(fabricgate_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE catch_main ${ARGN})
  target_compile_definitions(${name}_tests PRIVATE
    SOURCE_DIR="${PROJECT_SOURCE_DIR}" PLUGIN_DIR="${FABRICGATE_PLUGIN_DIR}")
  target_precompile_headers(${name}_tests REUSE_FROM tests_pch)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(list_file ${folders})
  get_filename_component(folder ${list_file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
