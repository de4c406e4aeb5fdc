const fs = require("fs");

function ask(prompt) {
  fs.writeSync(1, prompt);
  const buffer = Buffer.alloc(4096);
  const size = fs.readSync(0, buffer);
  if (!size) throw new Error("end of file");
  return buffer.toString("utf8", 0, size - 1);
}

const modulo = (a, b) => ((a % b) + b) % b;
const operations = new Map([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b) => (a - modulo(a, b)) / b],
  ["%", modulo],
]);
const say = (text) => fs.writeSync(1, text + "\n");
const stack = [];
for (;;) {
  for (const word of ask("rpn> ").split(" ").filter(Boolean)) {
    if (/^-?[0-9]+$/.test(word)) stack.push(BigInt(word));
    else if (!operations.has(word)) say(`what is ${word}?`);
    else if (stack.length < 2) say("too few numbers");
    else if ("/%".includes(word) && stack.at(-1) === 0n) say("division by zero");
    else stack.push(operations.get(word)(...stack.splice(-2)));
  }
  say(stack.slice(-4).join(" "));
}
