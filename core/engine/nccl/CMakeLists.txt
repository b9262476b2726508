fabricgate_stage(engine_nccl fg_engine gpu_headers Threads::Threads)
