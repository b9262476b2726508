fabricgate_stage(wire fg_base)
