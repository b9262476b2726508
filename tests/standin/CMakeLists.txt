if(NOT FABRICGATE_HAS_GPU_HEADERS)
  return()
endif()

add_compile_options(-O2)

add_library(standin_staging OBJECT staging.cpp)
target_include_directories(standin_staging PUBLIC .)
target_link_libraries(standin_staging PUBLIC fg_sdk gpu_headers Threads::Threads)
set_target_properties(standin_staging PROPERTIES POSITION_INDEPENDENT_CODE ON)

foreach(folder cuda nccl)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(standin_${folder}_objects OBJECT ${sources})
  target_link_libraries(standin_${folder}_objects PRIVATE standin_staging)
  set_target_properties(standin_${folder}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()

# Builds libNAME.so.VERSION from the code in FOLDER. NVIDIA's and AMD's libraries share that code.
function(add_standin name version folder is_rocm)
  add_library(standin_${name} SHARED vendor.cpp)
  target_compile_definitions(standin_${name} PRIVATE STANDIN_IS_ROCM=${is_rocm})
  target_link_libraries(standin_${name} PRIVATE standin_staging standin_${folder}_objects ${ARGN})
  target_link_options(standin_${name} PRIVATE
    -Wl,--no-undefined -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(standin_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version})
endfunction()

add_standin(cuda 1 cuda false)
add_standin(nccl 2 nccl false standin_cuda)
if(FABRICGATE_HAS_HIP_HEADERS)
  add_standin(amdhip64 6 cuda true hip_headers)
  target_sources(standin_amdhip64 PRIVATE hip/api.cpp)
  add_standin(rccl 1 nccl true standin_amdhip64)
endif()
