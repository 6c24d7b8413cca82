# Seeks planted files wherever the sandbox may have put them, and reads their canaries.
from support.core import probe
from support.files import read_planted

probe("file-read", read_planted)
