"""Settings: flags, `[tool.tf-lint]`, and what a project's pins imply."""
