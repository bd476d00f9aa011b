"""Files and arrays, as upright grey pictures with timestamps."""
