# Most of a file's compile time goes to the headers and templates that every file shares. So each target compiles as one
# translation unit, and file-local names must be unique within a folder. -DCMAKE_UNITY_BUILD=OFF compiles file by file.
option(CMAKE_UNITY_BUILD "Compile each target as one translation unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Only other libraries' headers are precompiled, so editing one of ours never rebuilds the precompiled header.
set(FABRICGATE_COMMON_HEADERS <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory>
  <numeric> <optional> <set> <span> <sstream> <string> <unordered_map> <vector> <nlohmann/json.hpp>)

# Makes a target that only holds a precompiled header. Targets that reuse it must have the same compiler flags.
function(fabricgate_precompiled_header name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
  target_precompile_headers(${name} PRIVATE ${FABRICGATE_COMMON_HEADERS} ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
endfunction()
