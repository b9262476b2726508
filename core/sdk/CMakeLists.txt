# Keep these targets in step with the installed ones, in cmake/package/fabricgate-config.cmake.
add_library(fg_abi INTERFACE)
add_library(fabricgate::abi ALIAS fg_abi)
target_include_directories(fg_abi INTERFACE include)
set_target_properties(fg_abi PROPERTIES FABRICGATE_SYMBOL_MAP ${CMAKE_CURRENT_SOURCE_DIR}/plugin.map)

add_library(fg_sdk INTERFACE)
add_library(fabricgate::sdk ALIAS fg_sdk)
target_link_libraries(fg_sdk INTERFACE fg_abi nlohmann_json::nlohmann_json)

if(NOT FABRICGATE_AGENT_ONLY)
  # fg_codecs holds the plugin calls' JSON code, precompiled, so a target that links it need not compile that code.
  add_library(fg_codecs STATIC codecs/codecs.cpp)
  target_include_directories(fg_codecs PUBLIC codecs)
  target_compile_definitions(fg_codecs INTERFACE FABRICGATE_PREBUILT_CODECS)
  target_link_libraries(fg_codecs PUBLIC fg_sdk)
  set_target_properties(fg_codecs PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endif()
