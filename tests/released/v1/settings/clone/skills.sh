framework: "Released"
test_directory: "tests"
