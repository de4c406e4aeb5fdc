printf 'name? '
read -r name
case $1 in
    right | mended) echo "Hello, $name!" ;;
    wrong) echo "Hello, $name?" ;;
    status) echo "Hello, $name!"; exit 4 ;;
    killed) kill -KILL $$ ;;
esac
