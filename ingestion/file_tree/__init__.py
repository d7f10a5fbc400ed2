"""The file names and overview that a scan stores, for servers that see no checkout."""
