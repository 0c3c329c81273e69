"""Scripts that run in a grading sandbox, on its Python. They import nothing of pixelide."""
