"""Sites on disk: a folder of files, read as a web server would serve it."""
