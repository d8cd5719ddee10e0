"""The one path from texts to their translations: `pipeline`, then `passage`, then `sentence`, then a backend."""
