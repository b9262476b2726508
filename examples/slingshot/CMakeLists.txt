cmake_minimum_required(VERSION 3.22)
project(fabricgate-slingshot LANGUAGES CXX)

find_package(fabricgate REQUIRED)
fabricgate_add_plugin(slingshot slingshot.cpp)
install(TARGETS plugin_slingshot DESTINATION lib/fabricgate/plugins)

enable_testing()
add_test(NAME conformance COMMAND fabricgate::fabricgate plugins check $<TARGET_FILE:plugin_slingshot>)
