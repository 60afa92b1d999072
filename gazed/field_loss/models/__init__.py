"""The classifiers, what they see, and the file that stores one."""
