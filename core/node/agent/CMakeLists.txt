add_library(agent_main OBJECT main.cpp portable/older_glibc.c)
target_link_libraries(agent_main PUBLIC fg_agent)
set_source_files_properties(portable/older_glibc.c PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)

# The agent is copied into users' container images, so it must depend on no shared library but glibc.
function(add_agent target folder)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE agent_main)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  # A sanitizer needs the symbols for its reports.
  if(NOT FABRICGATE_SANITIZE)
    target_link_options(${target} PRIVATE -s)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME fabricgate-agent RUNTIME_OUTPUT_DIRECTORY ${folder})
endfunction()

add_agent(fabricgate-agent ${FABRICGATE_BIN_DIR})

# The same objects, linked against the older glibc that scripts/package puts in sysroot/. The link fails on any symbol
# that is in neither that glibc nor older_glibc.c. Before glibc 2.34, threads and dlopen were in separate libraries.
set(sysroot ${PROJECT_BINARY_DIR}/sysroot)
add_agent(packaged-agent ${PROJECT_BINARY_DIR}/packaged EXCLUDE_FROM_ALL)
target_link_options(packaged-agent PRIVATE --sysroot=${sysroot} -B${sysroot}/usr/lib64 -L${sysroot}/usr/lib64)
target_link_libraries(packaged-agent PRIVATE -Wl,--push-state,--no-as-needed,-lpthread,-ldl,--pop-state)
