# Its output passes through two more processes. When wrong, the last of them changes a letter.
for _ in 1 2; do printf 'name? '; read -r name; echo "Hello, $name!"; done |
    cat | if [ "$WRONG" ]; then stdbuf -o0 tr ! 1; else cat; fi
