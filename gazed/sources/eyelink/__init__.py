"""A live EyeLink, through SR Research's pylink."""
