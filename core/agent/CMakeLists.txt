fabricgate_stage(agent fg_measure fg_facts fg_engine_host)
if(FABRICGATE_HAS_NCCL)
  target_link_libraries(fg_agent PUBLIC fg_engine_nccl)
  set_source_files_properties(rank_process.cpp PROPERTIES COMPILE_DEFINITIONS FABRICGATE_HAS_NCCL)
endif()

# It is copied into other people's images, so it needs nothing but glibc.
add_executable(fabricgate-agent main.cpp portable/older_glibc.c)
target_link_libraries(fabricgate-agent PRIVATE fg_agent)
target_link_options(fabricgate-agent PRIVATE -static-libstdc++ -static-libgcc -s)
set_target_properties(fabricgate-agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FABRICGATE_BIN_DIR})
set_source_files_properties(portable/older_glibc.c PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
