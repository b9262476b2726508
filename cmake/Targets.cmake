# core/ builds into two libraries: fg_agent, which needs nothing but glibc at run time, and fg_core, with the rest.
# scripts/check-includes enforces the layering of the groups, so their targets need not list each other here.
add_library(fg_agent STATIC)
target_include_directories(fg_agent PUBLIC ${PROJECT_SOURCE_DIR}/core ${FABRICGATE_GENERATED_DIR})
target_link_libraries(fg_agent PUBLIC fg_sdk Threads::Threads ${CMAKE_DL_LIBS})
if(NOT FABRICGATE_AGENT_ONLY)
  add_library(fg_core STATIC)
  target_link_libraries(fg_core PUBLIC fg_agent fmt::fmt)
endif()

fabricgate_precompiled_header(core_pch)

# fabricgate_part(FOLDER... [AGENT] [OPTIMISE LEVEL] [USES LIBRARY...] [SYSTEM_HEADERS FOLDER...] [DEFINES NAME...])
# Compiles the folders' sources, without their subfolders, into fg_agent if AGENT is given and else into fg_core. The
# target is named after the first folder, as in fg_judge_logs. OPTIMISE is for hot loops, and a Debug build ignores it.
function(fabricgate_part folder)
  cmake_parse_arguments(part AGENT OPTIMISE "USES;SYSTEM_HEADERS;DEFINES" ${ARGN})
  if(FABRICGATE_AGENT_ONLY AND NOT part_AGENT)
    return()
  endif()
  get_filename_component(path ${folder} ABSOLUTE)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/core ${path})
  string(MAKE_C_IDENTIFIER fg_${name} name)
  list(TRANSFORM part_UNPARSED_ARGUMENTS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp ${part_UNPARSED_ARGUMENTS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/core ${FABRICGATE_GENERATED_DIR})
  target_include_directories(${name} SYSTEM PRIVATE ${part_SYSTEM_HEADERS})
  target_compile_definitions(${name} PRIVATE ${part_DEFINES})
  target_link_libraries(${name} PRIVATE fg_sdk ${part_USES})
  if(part_OPTIMISE)
    target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O${part_OPTIMISE}>)
  else()
    # GCC crashes on a header that was precompiled at another -O level.
    target_precompile_headers(${name} REUSE_FROM core_pch)
  endif()
  if(part_AGENT)
    target_link_libraries(fg_agent PRIVATE ${name})
  else()
    target_link_libraries(${name} PRIVATE fmt::fmt)
    target_link_libraries(fg_core PRIVATE ${name})
  endif()
endfunction()

# Plugins are built here as they are against the installed SDK.
include(${CMAKE_CURRENT_LIST_DIR}/package/fabricgate-plugin.cmake)
