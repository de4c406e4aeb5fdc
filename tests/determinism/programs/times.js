const iso = () => new Date().toISOString().replace("T", " ");
console.log(iso().slice(0, 19), iso().slice(0, 10));
const began = performance.now();
clearTimeout(setTimeout(() => console.log("cancelled"), 5));
setTimeout(async () => {
  await require("timers/promises").setTimeout(500);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
  let ticks = 0;
  const ticker = setInterval(() => ++ticks === 2 && (clearInterval(ticker), finish()), 250);
}, 3600e3);

function finish() {
  console.log(`${iso().slice(11, 19)} ${Math.floor(performance.now() - began)}`);
  const until = Math.floor(Date.now() / 1000) + 2;
  while (Date.now() / 1000 < until);
  console.log(`${Math.floor(Date.now() / 1000)}`);
}
