"""The interview in a browser. Needs the extra ``page``."""
