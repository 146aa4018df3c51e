"""Reads apps' labels out of their APKs.

The formats are those of Android's ResourceTypes.h. Libraries for them decode a whole resource table, which takes
hundreds of megabytes for a large one. These modules seek to the few entries that a label needs.
"""
