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
  if(cxx_sources)
    add_custom_command(TARGET plugin_${name} PRE_LINK VERBATIM WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      COMMAND ${CMAKE_COMMAND} "-DFABRICGATE_SCAN_SOURCES=${cxx_sources}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  endif()
  # fabricgate refuses to load a plugin that others can write to, so remove that permission whatever the umask is.
  add_custom_command(TARGET plugin_${name} POST_BUILD VERBATIM
    COMMAND chmod go-w $<TARGET_FILE:plugin_${name}> $<TARGET_FILE_DIR:plugin_${name}>)
endfunction()

# The SDK finds a plugin's functions by name, and the compiler can only try a list of likely misspellings. This finds
# any other name: it warns about a static function with a call's signature, if no function has that call's name.
function(fabricgate_warn_of_misnamed_calls)
  set(code "")
  foreach(source IN LISTS ARGN)
    get_filename_component(source "${source}" ABSOLUTE)
    if(EXISTS "${source}")
      file(READ "${source}" text)
      string(APPEND code "${text}\n")
    endif()
  endforeach()
  string(REGEX REPLACE "//[^\n]*|fabricgate::" "" code "${code}")
  string(REGEX REPLACE "[ \t\r\n]+" " " code "${code}")
  foreach(call detect:Detection:DetectRequest workload:Workload:WorkloadRequest assess:Assessment:Evidence
          examine:Examination:ExamineRequest audit:Audit:AuditRequest command:BenchmarkCommand:CommandRequest
          read_output:BenchmarkOutput:OutputRequest pod_additions:PodAdditions:PodRequest "samples:Samples:[)]")
    string(REPLACE ":" ";" call "${call}")
    list(POP_FRONT call name reply request)
    if(NOT code MATCHES "static [^(;{}]* ${name} ?[(]"
       AND code MATCHES "static ${reply} ([A-Za-z0-9_]+) ?[(] ?(const )?${request}")
      message(WARNING "fabricgate: `${CMAKE_MATCH_1}` is never called; did you mean `${name}`?")
    endif()
  endforeach()
endfunction()

# fabricgate_add_plugin() runs this file as a script before each link.
if(CMAKE_SCRIPT_MODE_FILE AND FABRICGATE_SCAN_SOURCES)
  fabricgate_warn_of_misnamed_calls(${FABRICGATE_SCAN_SOURCES})
endif()
