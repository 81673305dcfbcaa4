"""TF2xx: variables, the objects that own them, and gradients."""
