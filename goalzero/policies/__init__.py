"""Every policy that a command or a campaign can name, and choosing among them."""
