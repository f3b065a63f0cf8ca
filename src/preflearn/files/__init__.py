"""Reading and writing: table layouts, the formats of the field, and model files."""
