fabricgate_part(plugins USES fg_codecs Boost::headers spdlog::spdlog DEFINES BOOST_DLL_USE_STD_FS)
fabricgate_part(recipe findings request USES Boost::headers)
fabricgate_part(site AGENT)
