fabricgate_stage(plugin fg_base)
target_link_libraries(fg_plugin PRIVATE Boost::headers spdlog::spdlog)
target_compile_definitions(fg_plugin PRIVATE BOOST_DLL_USE_STD_FS)
