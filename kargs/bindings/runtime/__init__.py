"""The code that every generated Python module carries.

kargs never imports these files. It copies what follows their imports into one module, beside the
user's records. So they use nothing else of kargs, and their names start with an underscore.
"""
