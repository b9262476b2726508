fabricgate_stage(engine_host fg_engine Threads::Threads)
target_include_directories(fg_engine_host SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIR})
target_compile_options(fg_engine_host PRIVATE -O3)
