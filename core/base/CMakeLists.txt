fabricgate_part(. AGENT OPTIMISE 2 DEFINES FABRICGATE_VERSION="${PROJECT_VERSION}")
fabricgate_part(process AGENT USES Boost::headers DEFINES BOOST_PROCESS_USE_STD_FS)
fabricgate_part(text USES yaml-cpp::yaml-cpp ZLIB::ZLIB ICU::i18n ICU::uc)
