import getpass

print("welcome" if getpass.getpass("password: ") == "sesame" else "no")
