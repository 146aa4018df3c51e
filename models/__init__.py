"""Inference: chat models, the embedder and OCR. Knows no phone and no SQL. Internal."""
