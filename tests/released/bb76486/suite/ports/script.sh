echo 'echo made' > made.sh
chmod +x made.sh
echo "$WORD"
