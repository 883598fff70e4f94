"""Learning a site's mistakes from a reviewer's decisions, with numpy alone."""
