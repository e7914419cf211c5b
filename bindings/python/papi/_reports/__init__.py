"""Reading report files into named types, and merging them."""
