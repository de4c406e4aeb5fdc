// Bet on a wheel of fortune, until you stop or your coins are gone.
const readline = require("readline/promises");
const { setTimeout: sleep } = require("timers/promises");

const below = (limit) => Math.floor(Math.random() * limit);
const now = () => new Date().toTimeString().slice(0, 8);

async function main() {
  const lines = readline.createInterface({ input: process.stdin, output: process.stdout, terminal: false });
  let coins = 10;
  let bet;
  console.log(`The wheel opens at ${now()}`);
  while (coins && (bet = await lines.question(`You have ${coins}. Bet? `))) {
    if (!/^[0-9]+$/.test(bet) || bet < 1 || bet > coins) {
      console.log(`Bet 1 to ${coins}, or nothing to stop.`);
      continue;
    }
    for (let ticks = 2 + below(4); ticks; ticks--) {
      process.stdout.write("tick ");
      await sleep(1000);
    }
    const factor = [0, 0, 1, 2, 3][below(5)];
    console.log(`x${factor}`);
    coins += bet * (factor - 1);
  }
  console.log(`You leave with ${coins} at ${now()}`);
  lines.close();
}

main();
