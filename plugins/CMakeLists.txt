add_custom_target(plugins)
# Every folder with a README.md is a plugin.
file(GLOB readmes CONFIGURE_DEPENDS */README.md)
foreach(readme ${readmes})
  get_filename_component(folder ${readme} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  fabricgate_add_plugin(${name} ${sources})
  # One translation unit for each plugin, so that the SDK's headers are compiled once.
  set_target_properties(plugin_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_dependencies(plugins plugin_${name})
endforeach()
