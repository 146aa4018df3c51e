"""What the daemon does unattended: triggers, schedules, and the runs that they start."""
