"""What runs in child processes. Each worker module has a `Worker(setup)` with `run(job, control)`."""
