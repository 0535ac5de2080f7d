import lit.formats

config = globals()["config"]
config.name = "my kernels"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cl"]
