if(FABRICGATE_HAS_GPU_HEADERS)
  fabricgate_unit_tests(nccl_engine fg_agent gpu_headers ${CMAKE_DL_LIBS})
  add_dependencies(nccl_engine_tests standin_nccl)

  find_library(CUDA_STUB_LIBRARY cuda PATHS ${CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64/stubs lib/stubs NO_DEFAULT_PATH)
  find_library(NCCL_LIBRARY nccl HINTS ${NCCL_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
  target_compile_definitions(nccl_engine_tests PRIVATE
    STANDIN_CUDA="$<TARGET_FILE:standin_cuda>" STANDIN_NCCL="$<TARGET_FILE:standin_nccl>"
    STUB_CUDA="${CUDA_STUB_LIBRARY}" REAL_NCCL="${NCCL_LIBRARY}")
endif()
