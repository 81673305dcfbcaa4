"""TF0xx: findings about a file itself. The engine raises them, so these rules are only pages."""
