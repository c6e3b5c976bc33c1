"""The site: blocks, the page template, styles and scripts."""
