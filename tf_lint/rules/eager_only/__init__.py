"""TF5xx: what works on a real tensor, but not on a symbolic one."""
