# A child prints the last line after the program's end. When wrong, it goes on to print another.
printf 'name? '; read -r name; echo "Hello, $name!"
printf 'name? '; read -r name
(sleep 0.1; echo "Hello, $name!"; if [ "$WRONG" ]; then sleep 0.2; echo late; fi) &
