"""The SQLite database. All SQL is here, in a module for each family of tables."""
