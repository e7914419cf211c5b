"""What the pytest plugin loads once a test or an option needs it."""
