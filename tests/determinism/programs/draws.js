const below = (limit) => Math.floor(Math.random() * limit);
console.log(`${Math.random() * 2 ** 53} ${below(6) + 1} ${"abcde"[below(5)]}`);
require("crypto").randomInt(9);
const cards = [0, 1, 2, 3, 4, 5];
for (let last = 5; last > 0; last--) {
  const place = below(last + 1);
  [cards[last], cards[place]] = [cards[place], cards[last]];
}
console.log(cards.join(" "));
console.log([100, 99, 98, 1000].map(below).join(" "));
