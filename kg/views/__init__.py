"""Each concept that commands, pages, features and reports share, defined once.

Most views are functions of a snapshot. Where a Cypher file repeats one, a test holds the two equal.
"""
