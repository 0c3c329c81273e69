"""Many episodes as one job."""
