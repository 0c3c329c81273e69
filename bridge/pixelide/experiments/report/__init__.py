"""From runs to scores, comparisons, tables and plots. docs/reports.md gives the methods."""
