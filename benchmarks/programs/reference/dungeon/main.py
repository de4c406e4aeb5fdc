from collections.abc import Iterator
from dataclasses import dataclass, field

import world


@dataclass
class Session:
    rng: world.Stream = field(default_factory=lambda: world.lcg(2024))
    hero: world.Hero | None = None
    retired: list[world.Hero] = field(default_factory=list)
    low_water: int | None = None

    def hall_of_fame(self) -> Iterator[str]:
        yield f"Runs finished: {len(self.retired)}"
        best = sorted(self.retired, key=world.Hero.score, reverse=True)[:3]
        for position, hero in enumerate(best, 1):
            yield f"{position}. {hero.name:<8} {hero.score():>4}  depth {hero.floor}"
        if self.low_water is not None:
            yield f"Closest call: {self.low_water} hp"

    def retire(self, hero: world.Hero) -> str:
        self.retired.append(hero)
        self.hero = None
        return f"{hero.name} {'walks out' if hero.health > 0 else 'has fallen'}."

    def act(self, hero: world.Hero, words: list[str]) -> Iterator[str]:
        match words, hero.enemy:
            case ["me"], _:
                yield (
                    f"{hero.name}: level {hero.rank + 1}, {hero.health}/{hero.capacity} hp, "
                    f"{hero.experience} xp, {hero.purse} gold, depth {hero.floor}"
                )
                yield f"Pack: {', '.join(sorted(hero.bag)) or 'empty'}"
            case ["use", thing], _:
                yield from world.consume(hero, thing, self.rng)
            case ["go"], None:
                yield from world.explore(hero, self.rng)
            case ["leave"], None:
                yield self.retire(hero)
            case _, None:
                yield "Try: go, leave, use ITEM, me"
            case ["hit"], monster:
                yield from world.swing(hero, monster, self.rng)
            case ["flee"], monster:
                yield from world.retreat(hero, monster, self.rng)
            case _:
                yield "Try: hit, flee, use ITEM, me"

    def handle(self, words: list[str]) -> list[str]:
        match words, self.hero:
            case ["scores"], _:
                return list(self.hall_of_fame())
            case ["seed", digits], _ if digits.isdecimal():
                self.rng = world.lcg(int(digits))
                return ["The walls shift."]
            case ["new", name], None:
                self.hero = world.Hero(name.capitalize())
                return [f"{self.hero.name} stands at the gate."]
            case _, None:
                return ["Try: new NAME, seed N, scores, quit"]
        hero = self.hero
        story = list(self.act(hero, words))
        if hero.health <= 0:
            story.append(self.retire(hero))
        elif hero.wounds:
            self.low_water = min(hero.health, self.low_water or hero.health)
        return story


def main() -> None:
    session = Session()
    print("THE UNDERCROFT")
    try:
        while (words := input("> ").lower().split()) != ["quit"]:
            print(*session.handle(words), sep="\n")
    except EOFError:
        pass
    print("Farewell.")


if __name__ == "__main__":
    main()
