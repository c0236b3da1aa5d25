"""What a run did and found, in words: for a paper, and for the top of a report."""
