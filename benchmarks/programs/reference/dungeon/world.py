from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

Stream = Iterator[int]


class Species(NamedTuple):
    vigour: int
    bite: int
    bounty: int


BESTIARY = {
    "rat": Species(3, 2, 2),
    "goblin": Species(6, 4, 4),
    "spider": Species(5, 3, 5),
    "troll": Species(11, 7, 9),
}
TREASURES = ("potion", "sword", "shield", "bomb", "gem")


def lcg(x: int) -> Stream:
    while True:
        x = (75 * x + 74) % 65537
        yield x >> 4


def throw(rng: Stream, faces: int, count: int = 1) -> int:
    return sum(1 + next(rng) % faces for _ in range(count))


@dataclass
class Monster:
    kind: str
    life: int


@dataclass
class Hero:
    name: str
    wounds: int = 0
    rank: int = 0
    experience: int = 0
    purse: int = 0
    floor: int = 0
    venom: int = 0
    bag: list[str] = field(default_factory=lambda: ["potion", "bomb"])
    trophies: list[str] = field(default_factory=list)
    enemy: Monster | None = None

    @property
    def capacity(self) -> int:
        return 20 + 4 * self.rank

    @property
    def health(self) -> int:
        return self.capacity - self.wounds

    def score(self) -> int:
        riches = self.purse + sum(25 for thing in self.bag if thing == "gem")
        kept = riches if self.health > 0 else riches // 2
        return kept + 10 * len(self.trophies) + 3 * self.floor


def explore(hero: Hero, rng: Stream) -> Iterator[str]:
    hero.floor += 1
    if hero.venom:
        hero.venom -= 1
        hero.wounds += min(2, hero.health - 1)
    match throw(rng, 6):
        case 1 | 2 | 3:
            kinds = [kind for kind in BESTIARY if kind != "troll" or hero.floor >= 4]
            kind = kinds[next(rng) % len(kinds)]
            hero.enemy = Monster(kind, BESTIARY[kind].vigour + hero.floor // 3)
            yield f"A {kind} blocks the way."
        case 4 | 5:
            found = TREASURES[next(rng) % len(TREASURES)]
            hero.bag = [*hero.bag, found][-4:]
            yield f"You find a {found}."
        case _:
            hero.purse += hero.floor + throw(rng, 10)
            yield "Coins glint in the dust."


def retaliate(hero: Hero, monster: Monster, rng: Stream) -> Iterator[str]:
    harm = throw(rng, BESTIARY[monster.kind].bite) - ("shield" in hero.bag)
    hero.wounds += harm
    if monster.kind == "spider" and harm > 1:
        hero.venom = 3
    yield f"The {monster.kind} {'wounds you' if harm else 'misses'}."


def exchange(hero: Hero, monster: Monster, force: int, rng: Stream) -> Iterator[str]:
    monster.life -= force
    if monster.life > 0:
        yield from retaliate(hero, monster, rng)
        return
    bounty = BESTIARY[monster.kind].bounty
    hero.enemy = None
    hero.trophies.append(monster.kind)
    hero.purse += throw(rng, bounty)
    hero.experience += bounty
    yield f"The {monster.kind} dies."
    needed = 8 * (hero.rank + 1)
    if hero.experience >= needed:
        hero.experience -= needed
        hero.rank += 1
        yield "You feel stronger."


def swing(hero: Hero, monster: Monster, rng: Stream) -> Iterator[str]:
    bonus = hero.rank + (2 if "sword" in hero.bag else 0)
    return exchange(hero, monster, throw(rng, 4) + bonus, rng)


def retreat(hero: Hero, monster: Monster, rng: Stream) -> Iterator[str]:
    if next(rng) % 3:
        hero.enemy = None
        hero.purse -= hero.purse // 4
        yield "You get away."
    else:
        yield from retaliate(hero, monster, rng)


def consume(hero: Hero, thing: str, rng: Stream) -> Iterator[str]:
    if thing not in hero.bag:
        yield "You have none."
    elif thing == "potion":
        hero.bag.remove("potion")
        hero.wounds = max(0, hero.wounds - 8)
        hero.venom = 0
        yield "It tastes of mint."
    elif thing == "bomb" and hero.enemy:
        hero.bag.remove("bomb")
        yield from exchange(hero, hero.enemy, throw(rng, 6, 2), rng)
    else:
        yield "Nothing happens."
