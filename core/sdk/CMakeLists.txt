add_library(fg_sdk INTERFACE)
target_include_directories(fg_sdk INTERFACE include)
target_link_libraries(fg_sdk INTERFACE nlohmann_json::nlohmann_json)
