# Makes the current folder a library, fg_NAME, that links only to what it lists.
function(fabricgate_stage name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(fg_${name} STATIC ${sources})
  target_include_directories(fg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/core)
  target_link_libraries(fg_${name} PUBLIC ${ARGN})
endfunction()

# Builds NAME.so from the given sources, with the entry point as its only exported symbol.
function(fabricgate_add_plugin name)
  add_library(plugin_${name} MODULE ${ARGN})
  target_link_libraries(plugin_${name} PRIVATE fg_sdk)
  target_link_options(plugin_${name} PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/core/sdk/plugin.map)
  set_target_properties(plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${FABRICGATE_PLUGIN_DIR} CXX_VISIBILITY_PRESET hidden)
endfunction()
