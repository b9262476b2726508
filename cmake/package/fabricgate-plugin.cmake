# Builds NAME.so from the given sources, with the entry point as its only exported symbol. The target is plugin_NAME.
# The file goes to FABRICGATE_PLUGIN_DIR, or else to plugins/ in the build folder.
function(fabricgate_add_plugin name)
  set(cxx_sources ${ARGN})
  list(FILTER cxx_sources EXCLUDE REGEX "\\.[ch]$")
  if(cxx_sources AND NOT TARGET nlohmann_json::nlohmann_json)
    message(FATAL_ERROR "The plugin ${name} is in C++, so it needs CXX among the project's languages, and "
                        "nlohmann/json 3.11 or newer (nlohmann-json3-dev on Debian and Ubuntu).")
  endif()
  if(NOT FABRICGATE_PLUGIN_DIR)
    set(FABRICGATE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/plugins)
  endif()

  add_library(plugin_${name} MODULE ${ARGN})
  if(cxx_sources)
    target_link_libraries(plugin_${name} PRIVATE fabricgate::sdk)
  else()
    target_link_libraries(plugin_${name} PRIVATE fabricgate::abi)
  endif()
  get_target_property(symbol_map fabricgate::abi FABRICGATE_SYMBOL_MAP)
  target_link_options(plugin_${name} PRIVATE -Wl,--version-script=${symbol_map})
  set_target_properties(plugin_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${FABRICGATE_PLUGIN_DIR}
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  # Whatever the umask, since a plugin that others can write is not loaded.
  add_custom_command(TARGET plugin_${name} POST_BUILD VERBATIM
    COMMAND chmod go-w $<TARGET_FILE:plugin_${name}> $<TARGET_FILE_DIR:plugin_${name}>)
endfunction()
