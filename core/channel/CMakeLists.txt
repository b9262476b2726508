fabricgate_stage(channel fg_base Boost::headers Threads::Threads)
target_compile_definitions(fg_channel PRIVATE BOOST_PROCESS_USE_STD_FS)
