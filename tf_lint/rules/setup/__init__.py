"""TF7xx: process-wide settings, devices, distribution and export."""
