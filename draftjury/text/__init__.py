"""The one reading of a text: its markup, speech and cues, sentences and words, all as offsets."""
