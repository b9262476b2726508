# The agent coordinates a job by itself in a rendered workload.
fabricgate_part(fleet AGENT)
fabricgate_part(kubernetes)
fabricgate_part(launchers)
fabricgate_part(manifests USES yaml-cpp::yaml-cpp)
