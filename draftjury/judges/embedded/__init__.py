"""The embedded judge: a typed judge that runs in process, with no key and no download."""
