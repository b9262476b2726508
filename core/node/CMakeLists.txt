fabricgate_part(agent AGENT)
fabricgate_part(engines AGENT OPTIMISE 3)
fabricgate_part(engines/host AGENT OPTIMISE 3 SYSTEM_HEADERS ${LIBFABRIC_INCLUDE_DIR})
fabricgate_part(engines/nccl AGENT)
fabricgate_part(gpu AGENT)
fabricgate_part(facts AGENT SYSTEM_HEADERS ${LIBFABRIC_INCLUDE_DIR} ${IBVERBS_INCLUDE_DIR})

add_subdirectory(agent)

# These targets are only checks: each fails to compile if one of our declarations differs from the vendor's.
function(add_header_check folder headers)
  add_library(${folder}_header_check OBJECT ${folder}/header_check.cpp)
  target_include_directories(${folder}_header_check PRIVATE ${PROJECT_SOURCE_DIR}/core)
  target_link_libraries(${folder}_header_check PRIVATE ${headers})
  # A test looks up this file's command in compile_commands.json, where a unity build would list another file.
  set_target_properties(${folder}_header_check PROPERTIES UNITY_BUILD OFF)
endfunction()

if(FABRICGATE_HAS_GPU_HEADERS)
  add_header_check(nvidia gpu_headers)
endif()
if(FABRICGATE_HAS_HIP_HEADERS)
  add_header_check(hip hip_headers)
endif()
