# Its output goes through a child that outlives it. When wrong, so does one more line.
exec > >(tee /dev/null)
for _ in 1 2; do printf 'name? '; read -r name; echo "Hello, $name!"; done
if [ "$WRONG" ]; then echo late; fi
