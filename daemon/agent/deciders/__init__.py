"""Whatever proposes the next move. Each has `decide`, which gives None to leave the step to the next."""
