"""Wikis whose pages come as HTML. A container's reader yields `RenderedPage`s to `pages.open_pages`."""
