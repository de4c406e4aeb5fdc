// A timer is always pending, and answers are late. When wrong, it fails after its last output.
const lines = require("readline").createInterface({ input: process.stdin, terminal: false });
setInterval(() => {}, 20);
process.stdout.write("name? ");
lines.on("line", (name) => setTimeout(() => {
  process.stdout.write(`Hello, ${name}!\n${name === "Bo" ? "" : "name? "}`);
  if (name === "Bo") setTimeout(() => process.exit(process.env.WRONG ? 3 : 0), 100);
}, 50));
