"""Results folders, and the tables, figures and page made from them."""
