"""Tables and charts as data, with their renderers. Knows no model."""
