if(NOT FABRICGATE_HAS_GPU_HEADERS)
  return()
endif()
# This target is only a check: it fails to compile if one of our declarations differs from NVIDIA's.
add_library(nvidia_header_check OBJECT header_check.cpp)
target_include_directories(nvidia_header_check PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(nvidia_header_check PRIVATE gpu_headers)
