cmake_minimum_required(VERSION 3.22)
project(fabricgate VERSION 0.1.0 LANGUAGES C CXX)

option(FABRICGATE_TESTS "Build the tests" OFF)
option(FABRICGATE_WERROR "Treat compiler warnings as errors" OFF)
option(FABRICGATE_FUZZ "Link the fuzzers; tests/fuzz/run sets it" OFF)
option(FABRICGATE_NCCL "Build the nccl engine when the CUDA and NCCL headers are found" ON)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(plugins)
if(FABRICGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
