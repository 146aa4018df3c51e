"""What runs and demonstrations teach: routines, plans, the app map, lessons and cards."""
