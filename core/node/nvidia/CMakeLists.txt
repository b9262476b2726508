if(NOT FABRICGATE_HAS_GPU_HEADERS)
  return()
endif()
# This target is only a check: it fails to compile if one of our declarations differs from NVIDIA's.
add_library(nvidia_header_check OBJECT header_check.cpp)
target_include_directories(nvidia_header_check PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(nvidia_header_check PRIVATE gpu_headers)
# A test looks up this file's command in compile_commands.json, where a unity build would list another file.
set_target_properties(nvidia_header_check PROPERTIES UNITY_BUILD OFF)
