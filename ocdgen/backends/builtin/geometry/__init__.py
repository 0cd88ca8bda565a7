"""What touches and what is seen. Nothing here needs light."""
