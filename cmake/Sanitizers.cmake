# scripts/sanitize sets FABRICGATE_SANITIZE.
if(NOT FABRICGATE_SANITIZE)
  return()
endif()
if(FABRICGATE_SANITIZE STREQUAL thread)
  # Only these start threads, children or the event loop. The rest is single-threaded functions of their input.
  set(threaded base base_process model_protocol cluster_fleet cluster_launchers cluster_kubernetes node_agent
    node_engines node_engines_host node_engines_nccl)
  list(TRANSFORM threaded PREPEND fg_)
  add_compile_options("$<$<IN_LIST:$<TARGET_PROPERTY:NAME>,${threaded}>:-fsanitize=thread;-g1>")
  # Asio has a fence, which TSan cannot follow.
  add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,fg_base_process>:-Wno-tsan>")
else()
  add_compile_options(-fsanitize=${FABRICGATE_SANITIZE} -g1)
endif()
add_link_options(-fsanitize=${FABRICGATE_SANITIZE})
add_library(sanitizer_options OBJECT tests/support/sanitizer_options.c)
target_compile_definitions(sanitizer_options PRIVATE REPORT_FOLDER="${PROJECT_BINARY_DIR}/reports")
link_libraries("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:sanitizer_options>>")
