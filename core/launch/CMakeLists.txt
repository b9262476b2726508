fabricgate_stage(launch fg_fleet)
