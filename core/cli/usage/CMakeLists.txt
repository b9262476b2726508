# The man pages and completions are generated from the table of commands, so they cannot go stale.
add_executable(write-usage main.cpp)
target_link_libraries(write-usage PRIVATE fg_core)
set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${share}/man/man1/fabricgate.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man
  COMMAND write-usage ${share}
  DEPENDS write-usage
  COMMENT "Writing the man pages and completions"
  VERBATIM)
add_custom_target(usage ALL DEPENDS ${share}/man/man1/fabricgate.1)
