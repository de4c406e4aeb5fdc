// Each greeting comes from a server. When wrong, it prompts again before the answer has come.
const lines = require("readline").createInterface({ input: process.stdin, terminal: false });
process.stdout.write("name? ");
lines.on("line", (name) => {
  const prompt = name === "Bo" ? "" : "name? ";
  if (process.env.WRONG) process.stdout.write(prompt);
  require("net").connect(process.env.GREETING_SOCKET).once("data", (greeting) => {
    process.stdout.write(`${greeting}, ${name}!\n${process.env.WRONG ? "" : prompt}`);
    if (!prompt) process.exit(0);
  });
});
