"""Sources of frames: files, cameras and screens."""
