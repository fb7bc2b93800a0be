"""The Judge protocol and the judges that implement it."""
