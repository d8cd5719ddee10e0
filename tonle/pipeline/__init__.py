"""The one path from units to their translations: `pipeline`, then `passage`, then `attempts`, then the seam."""
