fabricgate_stage(engine fg_wire)
target_compile_options(fg_engine PRIVATE -O3)

add_subdirectory(host)
if(FABRICGATE_HAS_NCCL)
  add_subdirectory(nccl)
endif()
