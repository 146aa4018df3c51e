"""Tasks on a folder of files, which are reconciled with what the sources saw."""
