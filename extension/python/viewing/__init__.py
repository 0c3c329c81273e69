"""Helpers of the live preview. They run on the task's interpreter."""
