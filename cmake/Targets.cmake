# Makes the current folder a library, fg_NAME, that links only to what it lists.
function(fabricgate_stage name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(fg_${name} STATIC ${sources})
  target_include_directories(fg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/core)
  target_link_libraries(fg_${name} PUBLIC ${ARGN})
endfunction()

# Plugins are built here as they are against the installed SDK.
include(${CMAKE_CURRENT_LIST_DIR}/package/fabricgate-plugin.cmake)
