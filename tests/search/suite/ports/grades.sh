count=0 best=0
while printf 'mark (empty to finish): '; IFS= read -r line; [ -n "$line" ]; do
  case $line in
    [0-9] | [0-9][0-9] | 0[0-9][0-9] | 100) ;;
    *) echo "A mark is from 0 to 100."; continue ;;
  esac
  mark=${line#0}; mark=${mark#0}; mark=${mark:-0}
  count=$((count + 1)) best=$((mark > best ? mark : best))
  if [ "$mark" -ge 85 ]; then echo distinction
  elif [ "$mark" -ge 40 ]; then echo pass
  else echo fail
  fi
done
echo "$count marks, best $best"
