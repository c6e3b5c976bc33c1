"""Results to TeX, terminal text, Markdown and NumPy source. Renderers only read results."""
