"""Files on disk: hashes, atomic writes, the cache, checksummed folders and downloads."""
