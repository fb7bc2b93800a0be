"""The static report and the local app, from the same templates."""
