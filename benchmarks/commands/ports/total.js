// Adds up the numbers that are typed.

const lines = require("readline").createInterface({ input: process.stdin, terminal: false });
let total = 0;
process.stdout.write("n> ");
lines.on("line", (line) => {
  if (/^[0-9]{1,6}$/.test(line)) console.log(`total ${(total += Number(line))}`);
  else if (line === "zero") total = 0;
  else console.log("what?");
  process.stdout.write("n> ");
});
