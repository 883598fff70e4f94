"""When killer whales were at each site: encounters, hours and days, as tables and figures."""
