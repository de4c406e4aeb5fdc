"""One module or package for each tool. No tool imports another."""
