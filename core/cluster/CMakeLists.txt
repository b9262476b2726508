# The agent links fleet too, because in a rendered Job the first agent coordinates the run without the core.
fabricgate_part(fleet AGENT)
fabricgate_part(kubernetes)
fabricgate_part(launchers)
fabricgate_part(manifests USES yaml-cpp::yaml-cpp)
