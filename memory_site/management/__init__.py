"""Every `teamlore` command, and the modules that commands share."""
