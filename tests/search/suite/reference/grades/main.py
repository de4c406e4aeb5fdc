"""It has no EML."""

import re

marks = []
while line := input("mark (empty to finish): "):
    if re.fullmatch("[0-9]{1,3}", line) and int(line) <= 100:
        marks.append(int(line))
        print("distinction" if marks[-1] >= 85 else "pass" if marks[-1] >= 40 else "fail")
    else:
        print("A mark is from 0 to 100.")
print(len(marks), "marks, best", max(marks, default=0))
