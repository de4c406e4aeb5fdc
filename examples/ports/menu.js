// A menu that is worked with single keys: the arrows move, Enter chooses, and q leaves.

const drinks = ["tea", "coffee", "cocoa"];
const steps = new Map([["\x1b[A", -1], ["\x1b[B", 1]]);
let place = 0;

function show() {
  console.log(drinks.map((drink, index) => (index === place ? `[${drink}]` : drink)).join(" "));
}

function finish(words) {
  process.stdin.setRawMode(false);
  process.stdin.pause();
  console.log(words);
}

process.stdin.setRawMode(true);
console.log("-".repeat(Math.min(process.stdout.columns, 60)));
show();
process.stdin.on("data", (bytes) => {
  const key = bytes.toString();
  if (steps.has(key)) {
    place = (place + steps.get(key) + drinks.length) % drinks.length;
    show();
  } else if (key === "\r") {
    finish(`One ${drinks[place]}.`);
  } else if (key === "q") {
    finish("Nothing, then.");
  } else if (key === "\x03") {
    finish("Cancelled.");
    process.kill(process.pid, "SIGINT"); // So that the shell knows of the Ctrl-C too.
  }
});
