add_custom_target(plugins)
fabricgate_precompiled_header(plugins_pch)
set_target_properties(plugins_pch PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# Every folder with a README.md is a plugin.
file(GLOB readmes CONFIGURE_DEPENDS */README.md)
foreach(readme ${readmes})
  get_filename_component(folder ${readme} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  fabricgate_add_plugin(${name} ${sources})
  target_precompile_headers(plugin_${name} REUSE_FROM plugins_pch)
  add_dependencies(plugins plugin_${name})
endforeach()
