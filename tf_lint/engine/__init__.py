"""Joins settings, files and the analysis. Every front end goes through `linter.Linter`."""
