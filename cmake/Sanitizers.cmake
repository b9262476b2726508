# scripts/sanitize sets FABRICGATE_SANITIZE.
if(NOT FABRICGATE_SANITIZE)
  return()
endif()
if(FABRICGATE_SANITIZE STREQUAL thread)
  # Only some targets are instrumented, so they cannot share a precompiled header with the others.
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
  # Instrument the code that starts threads, child processes or the event loop. The rest is single-threaded.
  # Instrument the stand-ins too: they run threads inside a rank, and TSan sees atomics only in instrumented code.
  # agent_main is listed because it is linked first, so its copies of inline functions replace all others.
  set(threaded base base_process model_protocol cluster_fleet cluster_launchers cluster_kubernetes node_agent
    node_engines node_engines_host node_engines_nccl)
  list(TRANSFORM threaded PREPEND fg_)
  list(APPEND threaded agent_main nccl_engine_tests standin_staging standin_cuda standin_nccl)
  add_compile_options("$<$<IN_LIST:$<TARGET_PROPERTY:NAME>,${threaded}>:-fsanitize=thread;-g1>")
  # Asio uses a memory fence, which TSan does not support.
  add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,fg_base_process>:-Wno-tsan>")
  # glibc mallocs the thread-local storage of a library that was loaded with dlopen. If that block starts 16 bytes into
  # a page, GCC 12's TSan reads a wrong size for it, and can die with "failed to allocate". The CUDA stand-in's block is
  # small enough to land there, so give it static storage. See https://github.com/google/sanitizers/issues/1409.
  add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,standin_cuda>:-ftls-model=initial-exec>")
else()
  add_compile_options(-fsanitize=${FABRICGATE_SANITIZE} -g1)
endif()
add_link_options(-fsanitize=${FABRICGATE_SANITIZE})
add_library(sanitizer_options OBJECT tests/support/sanitizer_options.c)
target_compile_definitions(sanitizer_options PRIVATE REPORT_FOLDER="${PROJECT_BINARY_DIR}/reports")
link_libraries("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:sanitizer_options>>")
