"""What each kind of table says, and from which day it was known."""
