"""Whether agents keep rules that the repository does not reveal, with and without teamlore."""
