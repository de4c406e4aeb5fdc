printf 'name?  '; read -r name
echo "HELLO, $name!"
[ -n "$name" ] || exit 3
