"""Users' own files of texts, as people really save them."""
