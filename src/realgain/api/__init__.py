"""The public Python functions, such as `compare`. They leave the statistics to other packages."""
