"""Charts of jobs. `kinds` makes them; `terminal`, `svg` (for the page) and `image` (matplotlib) draw them."""
