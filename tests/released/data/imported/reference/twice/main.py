import arithmetic
print(arithmetic.double(int(input("n? "))))
