# find_package(fabricgate) defines the names below. Paths are relative to this file, so an install can be moved.
#
#   fabricgate::abi          the C header
#   fabricgate::sdk          the C++ layer, which needs C++20 and nlohmann/json
#   fabricgate::fabricgate   the program
#   fabricgate_add_plugin(NAME SOURCE...)
#   fabricgate_PLUGIN_DIR    the folder whose plugins that program always loads
get_filename_component(_fabricgate_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_fabricgate_prefix "${_fabricgate_prefix}/../../.." ABSOLUTE)
set(fabricgate_PLUGIN_DIR "${_fabricgate_prefix}/lib/fabricgate/plugins")

# A plugin in C does not need nlohmann/json, so it is optional here. fabricgate_add_plugin() reports it if a C++ plugin
# lacks it.
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(nlohmann_json 3.11 QUIET)
endif()

if(NOT TARGET fabricgate::abi)
  add_library(fabricgate::abi INTERFACE IMPORTED)
  set_target_properties(fabricgate::abi PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_fabricgate_prefix}/include"
    FABRICGATE_SYMBOL_MAP "${_fabricgate_prefix}/lib/fabricgate/plugin.map")
  add_library(fabricgate::sdk INTERFACE IMPORTED)
  set_target_properties(fabricgate::sdk PROPERTIES
    INTERFACE_LINK_LIBRARIES "fabricgate::abi;nlohmann_json::nlohmann_json" INTERFACE_COMPILE_FEATURES cxx_std_20)
  add_executable(fabricgate::fabricgate IMPORTED)
  set_target_properties(fabricgate::fabricgate PROPERTIES IMPORTED_LOCATION "${_fabricgate_prefix}/bin/fabricgate")
endif()
unset(_fabricgate_prefix)

include("${CMAKE_CURRENT_LIST_DIR}/fabricgate-plugin.cmake")
