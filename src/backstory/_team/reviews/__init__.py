"""Store the reviews that members have pushed, and serve them through the review page."""
