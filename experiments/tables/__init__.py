"""Both papers' tables and figures: declaring, running and rendering them."""
